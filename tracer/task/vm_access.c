/*
 * There are three ways to a read-only page, and each is tried when the one before it fails:
 *
 *  1. The space's own descriptor of /proc/TID/mem. It has none if descriptors are scarce.
 *  2. A new one, of a thread that is stopped now. With proc_mem.force_override=ptrace, the kernel
 *     overrides protections only while the very thread that was opened lives and is traced.
 *  3. PTRACE_POKETEXT, a word at a time. With proc_mem.force_override=never nothing else works.
 */
#include "tracer/task/vm_access.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "tracer/os/memory.h"
#include "tracer/run/core.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/wait.h"

/* A thread that is running may run exec at any moment, and its ID would then lead elsewhere. */
static bool is_surely_inside(const struct thread *thread)
{
	if (thread->running || !thread->has_report)
		return !thread->running;
	return report_kind(thread) != STOP_EXEC && report_kind(thread) != STOP_DEATH;
}

/* 0 if there is none. */
static pid_t stopped_thread(const struct space *space)
{
	VECTOR_EACH(process, &space->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (is_surely_inside(*thread))
				return (*thread)->tid;
	return 0;
}

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size)
{
	if (space->memory_fd >= 0)
		return memory_peek(space->memory_fd, address, bytes, size);

	pid_t tid = space->is_open ? stopped_thread(space) : 0;
	if (!tid || memory_copy_in(tid, address, bytes, size) == size)
		return tid != 0;

	AUTO_CLOSE int fd = memory_open(tid);
	return memory_peek(fd, address, bytes, size);
}

/* The kernel binds a descriptor to an address space, and reads nothing from one that has gone. */
bool space_is_gone(const struct space *space)
{
	char byte;

	if (space->memory_fd >= 0)
		return pread(space->memory_fd, &byte, 1, 0) == 0;
	return !space_read(space, space->entry_address, &byte, 1);
}

static bool write_through_thread(const struct space *space, pid_t tid, uint64_t address,
				 const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memory_open(tid);

	if (!memory_poke(fd, address, bytes, size))
		return memory_poke_words(tid, address, bytes, size);
	if (space->memory_fd >= 0)
		dup3(fd, space->memory_fd, O_CLOEXEC);
	return true;
}

bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size)
{
	if (memory_poke(space->memory_fd, address, bytes, size))
		return true;
	if (space_is_gone(space))
		return false;
	VECTOR_EACH(process, &space->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (is_surely_inside(*thread) &&
			    write_through_thread(space, (*thread)->tid, address, bytes, size))
				return true;
	return false;
}

bool space_write_back(const struct space *space, uint64_t address, const void *bytes, size_t size)
{
	if (space_write(space, address, bytes, size))
		return true;
	if (!space_is_gone(space))
		tracer_fail(space->tracer,
			    error_create("cannot restore the memory of pid %d at %#" PRIx64
					 ", and it may crash when it gets there: restart it",
					 space->processes.items[0]->pid, address));
	return false;
}
