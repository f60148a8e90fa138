#include "tracer/providers/syscall_underway.h"

#include <elf.h>
#include <limits.h>
#include <sys/syscall.h>

#include "base/buffer.h"
#include "base/text.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/thread.h"

enum { WORD = sizeof(uint64_t), MOST_INTERPRETER_WORDS = 2 };

static bool is_running_file(const struct thread *thread, const char *path)
{
	AUTO_FREE char *link = procfs_path(thread->tid, "exe");
	struct stat named, running;

	return stat(path, &named) == 0 && stat(link, &running) == 0 &&
	       named.st_dev == running.st_dev && named.st_ino == running.st_ino;
}

/* For a script, the kernel has put the words of its #! line before its path. */
static uint64_t skip_interpreter(struct thread *thread, uint64_t argv, uint64_t path_address)
{
	char path[PATH_MAX], word[PATH_MAX];
	uint64_t address = 0;

	if (!memory_copy_in_string(thread->tid, path_address, path, sizeof path) ||
	    is_running_file(thread, path))
		return argv;
	for (size_t i = 1; i <= MOST_INTERPRETER_WORDS; i++)
		if (thread->memory.read(thread, argv + i * WORD, &address, WORD) &&
		    memory_copy_in_string(thread->tid, address, word, sizeof word) &&
		    text_equal(word, path))
			return argv + i * WORD;
	return argv;
}

/* The new stack has a copy of each argument. It starts out with argc, argv[], a NULL and envp[]. */
bool underway_exec(struct thread *thread, struct syscall_request *out)
{
	uint64_t start = task_stat(thread->tid, STAT_STACK_START), argc = 0;
	uint64_t path = procfs_auxiliary_value(thread->tid, AT_EXECFN);

	if (!path || !thread->memory.read(thread, start, &argc, sizeof argc))
		return false;
	*out = (struct syscall_request){ SYS_execve,
					 { path, skip_interpreter(thread, start + WORD, path),
					   start + (argc + 2) * WORD } };
	return true;
}

/* /proc says "running", or "NUMBER 0xFIRST 0xSECOND ...", where the number is -1 for no call. */
bool underway_stuck_call(const struct thread *thread, struct syscall_request *out)
{
	AUTO_BUFFER struct buffer line = { 0 };
	char *rest;

	if (!thread_is_blocked(thread) || !procfs_read(thread->tid, "syscall", &line))
		return false;
	out->number = strtol(buffer_text(&line), &rest, 10);
	if (rest == buffer_text(&line) || out->number < 0)
		return false;
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		out->arguments[i] = strtoull(rest, &rest, 16);
	return true;
}
