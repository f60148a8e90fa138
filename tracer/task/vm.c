#include "tracer/task/vm.h"

#include <unistd.h>

#include "base/error.h"
#include "tracer/os/descriptors.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/thread.h"

void vm_join(struct vm *vm, struct process *process)
{
	if (process->vm)
		settings_move(process, vm);
	vm_leave(process);
	process->vm = vm;
	vector_push(&vm->processes, process);
}

void vm_leave(struct process *process)
{
	struct vm *vm = process->vm;

	if (!vm)
		return;
	process->vm = NULL;
	vector_remove_value(&vm->processes, process);
	if (vm->processes.count == 0)
		vm->operations->destroy(vm);
}

struct error *vm_open(struct process *process)
{
	const struct thread *thread = process_live_thread(process);
	int fd = memory_open(thread ? thread->tid : process->pid);

	if (fd < 0)
		return error_from_errno("cannot open its memory");
	process->vm->is_open = true;
	if (process->vm->memory_fd >= 0)
		close(process->vm->memory_fd);
	process->vm->memory_fd = -1;
	if (descriptor_may_be_kept(fd))
		process->vm->memory_fd = fd;
	else
		close(fd);
	return NULL;
}

void vm_deinit(struct vm *vm)
{
	vector_deinit(&vm->processes);
	undo_deinit(&vm->undo);
	slots_deinit(&vm->slots);
	vector_deinit(&vm->rescue.noted);
	if (vm->memory_fd >= 0)
		close(vm->memory_fd);
}

struct thread *vm_live_thread(const struct vm *vm)
{
	VECTOR_EACH(process, &vm->processes)
		if (process_live_thread(*process))
			return process_live_thread(*process);
	return NULL;
}

struct thread *vm_stopped_thread(const struct vm *vm)
{
	VECTOR_EACH(process, &vm->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (thread_is_stopped(*thread))
				return *thread;
	return NULL;
}

/* A thread that is exiting has its memory until it is resumed. */
bool vm_mappings(const struct vm *vm, struct mappings *out)
{
	VECTOR_EACH(process, &vm->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if ((!thread_is_exiting(*thread) || !thread_is_running(*thread)) &&
			    procfs_mappings((*thread)->tid, out))
				return true;
	return false;
}

bool vm_may_use(const struct vm *vm, struct range range)
{
	VECTOR_EACH(process, &vm->processes) {
		VECTOR_EACH(thread, &(*process)->threads) {
			struct thread_position position = thread_position(*thread);

			if (!thread_is_exiting(*thread) &&
			    (!position.pc || range_contains(range, position.pc) ||
			     range_contains(range, position.sp)))
				return true;
		}
	}
	return false;
}

bool vm_has_trap(const struct vm *vm, uint64_t address)
{
	return vm->operations->code_under_trap(vm, address) != NULL;
}
