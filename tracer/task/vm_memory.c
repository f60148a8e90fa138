/*
 * There are three ways to a read-only page, and each is tried when the one before it fails:
 *
 *  1. The space's own descriptor of /proc/TID/mem. It has none if descriptors are scarce.
 *  2. A new one, of a thread that is stopped now. With proc_mem.force_override=ptrace, the kernel
 *     overrides protections only while the very thread that was opened lives and is traced.
 *  3. PTRACE_POKETEXT, a word at a time. With proc_mem.force_override=never nothing else works.
 */

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "tracer/os/memory.h"
#include "tracer/task/process.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

/* A thread that is running may run exec at any moment, and its ID would then lead elsewhere. */
static bool is_surely_inside(const struct thread *thread)
{
	if (thread_is_running(thread) || !thread_is_queued(thread))
		return !thread_is_running(thread);
	return thread->status.stop.kind != STOP_EXEC && thread->status.stop.kind != STOP_DEATH;
}

/* The ID of a thread through which the memory can be reached, or 0. */
static pid_t stopped_thread(const struct vm *vm)
{
	VECTOR_EACH(process, &vm->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (is_surely_inside(*thread))
				return (*thread)->tid;
	return 0;
}

bool vm_read(const struct vm *vm, uint64_t address, void *bytes, size_t size)
{
	if (vm->memory_fd >= 0)
		return memory_peek(vm->memory_fd, address, bytes, size);

	pid_t tid = vm->is_open ? stopped_thread(vm) : 0;
	if (!tid || memory_copy_in(tid, address, bytes, size) == size)
		return tid != 0;

	AUTO_CLOSE int fd = memory_open(tid);
	return memory_peek(fd, address, bytes, size);
}

/* The kernel binds a descriptor to an address space, and reads nothing from one that has gone. */
bool vm_is_gone(const struct vm *vm)
{
	char byte;

	if (vm->memory_fd >= 0)
		return pread(vm->memory_fd, &byte, 1, 0) == 0;
	return !vm_read(vm, vm->entry_address, &byte, 1);
}

static bool write_through_thread(const struct vm *vm, pid_t tid, uint64_t address,
				 const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memory_open(tid);

	if (!memory_poke(fd, address, bytes, size))
		return memory_poke_words(tid, address, bytes, size);
	if (vm->memory_fd >= 0)
		dup3(fd, vm->memory_fd, O_CLOEXEC);
	return true;
}

bool vm_write(const struct vm *vm, uint64_t address, const void *bytes, size_t size)
{
	if (memory_poke(vm->memory_fd, address, bytes, size))
		return true;
	if (vm_is_gone(vm))
		return false;
	VECTOR_EACH(process, &vm->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (is_surely_inside(*thread) &&
			    write_through_thread(vm, (*thread)->tid, address, bytes, size))
				return true;
	return false;
}

bool vm_write_back(const struct vm *vm, uint64_t address, const void *bytes, size_t size)
{
	if (vm_write(vm, address, bytes, size))
		return true;
	if (!vm_is_gone(vm))
		tasks_fail(vm->processes.items[0]->tasks,
			   error_create("cannot restore the memory of pid %d at %#" PRIx64
					", and it may crash when it gets there: restart it",
					vm->processes.items[0]->pid, address));
	return false;
}
