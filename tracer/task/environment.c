/*
 * exec leaves the sp at a table that has no room to grow, so a longer copy goes below it:
 *
 *	new sp: argc argv... 0 envp... NEW 0 auxv... 0 0 "NAME=VALUE"  old sp: argc argv...
 *
 * The original stays, so /proc shows the environment as it was given.
 */
#include "tracer/task/environment.h"

#include <elf.h>
#include <string.h>

#include "tracer/os/memory.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/thread.h"

enum { WORD = sizeof(uint64_t), STACK_ALIGNMENT = 16 };

struct table {
	struct thread *thread;
	uint64_t start;
	struct address_list words;
};

/* Appends the next word, and gives it; 0 if it cannot be read, which ends every list. */
static uint64_t read_next(struct table *table)
{
	uint64_t word = 0;

	memory_copy_in(table->thread->tid, table->start + table->words.count * WORD, &word, WORD);
	vector_push(&table->words, word);
	return word;
}

static bool has_text(pid_t tid, uint64_t address, const char *text, size_t length)
{
	AUTO_FREE char *found = xmalloc(length);

	return memory_copy_in(tid, address, found, length) == length &&
	       memcmp(found, text, length) == 0;
}

/* Gives the index of the 0 that ends envp, or 0 if the name is set. */
static size_t read_table(struct table *table, const char *assignment)
{
	read_next(table); /* argc */
	while (read_next(table))
		continue;
	for (uint64_t variable = 0; (variable = read_next(table));)
		if (has_text(table->thread->tid, variable, assignment,
			     strcspn(assignment, "=") + 1))
			return 0;

	size_t end = table->words.count - 1;
	while (read_next(table) != AT_NULL)
		read_next(table);
	read_next(table);
	return end;
}

static bool write_table(struct table *table, size_t index, const char *assignment)
{
	const struct memory_access *memory = &table->thread->memory;
	size_t text_size = strlen(assignment) + 1;
	uint64_t text = table->start - text_size;

	vector_insert(&table->words, index, text);

	size_t size = table->words.count * WORD;
	uint64_t sp = align_down(text - size, STACK_ALIGNMENT);
	if (!memory->write(memory->context, text, assignment, text_size) ||
	    !memory->write(memory->context, sp, table->words.items, size))
		return false;
	registers_set_sp(thread_edit_registers(table->thread), sp);
	return true;
}

bool environment_add(struct thread *thread, const char *assignment)
{
	struct table table = { .thread = thread, .start = thread_position(thread).sp };
	size_t index = table.start ? read_table(&table, assignment) : 0;
	bool added = index && write_table(&table, index, assignment);

	vector_deinit(&table.words);
	return added;
}

/* The text stays where it is, since the program's stack begins below it. */
bool environment_was_added(pid_t tid, const char *assignment)
{
	size_t size = strlen(assignment) + 1;

	return has_text(tid, task_stat(tid, STAT_STACK_START) - size, assignment, size);
}
