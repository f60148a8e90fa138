/* The names of the calls come from libseccomp's tables. */
#include "tracer/providers/syscall_table.h"

#include <seccomp.h>

#include "base/text.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/syscall_names.h"
#include "tracer/providers/syscall_types.h"

static const char *const end_names[ENDS] = { "entry", "return", "blocked" };

struct probe_name syscall_probe_name(const char *module, const char *function, enum end end)
{
	return (struct probe_name){ "syscall", module, function, end_names[end] };
}

struct probe *syscall_add_probe(struct probes *probes, struct probe_name name, const char *meaning)
{
	struct probe *probe = probe_table_add(&probes->table, name, LAYER_SYSCALL);

	probe->signature = syscall_signature(probes->decoder, &probes->table.arena, meaning,
					     name.name == end_names[RETURN]);
	return probe;
}

static void add_synonyms(struct syscall *call, struct arena *arena, const char *meaning,
			 const struct successor *successor)
{
	for (const struct synonyms *row = synonyms; row < synonyms + synonyms_count; row++) {
		for (const char *word = text_equal(row->name, meaning) ? row->others : ""; *word;) {
			size_t length = strcspn(word, " ");

			vector_push(&call->aliases, { .name = arena_strndup(arena, word, length),
						      .meaning = meaning,
						      .successor = successor });
			word += length + (word[length] == ' ');
		}
	}
}

static void add_aliases(struct syscall *call, struct arena *arena)
{
	add_synonyms(call, arena, call->name, NULL);
	for (const struct successor *row = successors; row < successors + successor_count; row++) {
		if (!text_equal(row->call, call->name))
			continue;
		vector_push(&call->aliases,
			    { .name = row->classic, .meaning = row->classic, .successor = row });
		add_synonyms(call, arena, row->classic, row);
	}
}

void syscall_table_init(struct syscall_table *table, struct probes *probes)
{
	table->probes = probes;
	vector_reserve(&table->calls, CALL_NUMBERS); /* so that they stay where they are */
	for (int number = 0; number < CALL_NUMBERS; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

		if (!name)
			continue;
		vector_push(&table->calls, { .name = arena_strdup(&probes->table.arena, name) });

		struct syscall *call = table->by_number[number] = &vector_last(&table->calls);
		for (enum end end = ENTRY; end <= RETURN; end++)
			call->probes[end] = syscall_add_probe(
				probes, syscall_probe_name("vmlinux", call->name, end), call->name);
		add_aliases(call, &probes->table.arena);
	}
}

void syscall_table_deinit(struct syscall_table *table)
{
	VECTOR_EACH(call, &table->calls)
		vector_deinit(&call->aliases);
	vector_deinit(&table->calls);
}

struct syscall *syscall_table_find(const struct syscall_table *table, long number)
{
	return number >= 0 && number < CALL_NUMBERS ? table->by_number[number] : NULL;
}
