#include "tracer/space/space.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/procfs.h"
#include "tracer/space/copies.h"
#include "tracer/space/module.h"
#include "tracer/space/padding.h"
#include "tracer/space/site.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/tasks.h"
#include "tracer/task/vm.h"

/* --- What the task layer asks --- */

static struct space *space_of(const struct vm *vm)
{
	return CONTAINER_OF(vm, struct space, vm);
}

static const uint8_t *code_under_trap(const struct vm *vm, uint64_t address)
{
	const struct site *site = site_at(space_of(vm), address);

	return site ? site->original : NULL;
}

static bool is_syscall_instruction(const struct space *space, uint64_t address)
{
	uint8_t bytes[sizeof arch.syscall];

	return address % arch.instruction_alignment == 0 &&
	       vm_read(&space->vm, address, bytes, arch.syscall_size) &&
	       memcmp(bytes, arch.syscall, arch.syscall_size) == 0;
}

static uint64_t find_syscall_in(const struct space *space, const struct module *module)
{
	size_t count;
	const struct syscall_site *sites = survey_syscalls(module->image->survey, &count);

	for (size_t i = 0; i < count; i++)
		if (is_syscall_instruction(space, module->bias + sites[i].address))
			return module->bias + sites[i].address;
	return 0;
}

static uint64_t find_syscall_in_slots(const struct space *space)
{
	VECTOR_EACH(area, &space->vm.slots.areas)
		if (is_syscall_instruction(space, slot_area_spare_syscall(area)))
			return slot_area_spare_syscall(area);
	return 0;
}

/* The instruction used last time may have been unmapped since, or have got a trap. */
static uint64_t find_syscall_instruction(struct vm *vm)
{
	struct space *space = space_of(vm);

	if (space->syscall_address && !is_syscall_instruction(space, space->syscall_address))
		space->syscall_address = 0;
	for (size_t i = space->modules.count; i-- > 0 && !space->syscall_address;)
		space->syscall_address = find_syscall_in(space, space->modules.items[i]);
	return space->syscall_address ?: find_syscall_in_slots(space);
}

static uint64_t find_padding(const struct vm *vm, uint64_t pc)
{
	return padding_find(space_of(vm), pc);
}

static bool is_in_libc(const struct vm *vm, uint64_t address)
{
	const struct module *module = space_module_at(space_of(vm), address);

	return module && text_starts_with(module->image->name, "libc.so");
}

static void destroy(struct vm *vm)
{
	struct space *space = space_of(vm);

	undo_deinit(&vm->undo); /* so that dropping the modules has none of it to search */
	while (space->modules.count)
		space_drop_module(space, vector_last(&space->modules));
	space->spaces->callbacks->on_destroy(space);
	vector_deinit(&space->modules);
	vector_deinit(&space->unplanted);
	map_deinit(&space->sites);
	copies_deinit(&space->copies);
	free(space->started_as);
	vm_deinit(vm);
	free(space);
}

static const struct vm_operations vm_operations = {
	.code_under_trap = code_under_trap,
	.find_syscall_instruction = find_syscall_instruction,
	.find_padding = find_padding,
	.is_in_libc = is_in_libc,
	.destroy = destroy,
};

/* --- Making spaces --- */

/*
 * When descriptors run out, a file takes over that of some space's /proc/PID/mem. A space can do
 * without it (see task/vm_memory.c), and a file cannot.
 */
static int move_to_spare_descriptor(struct images *images, int fd)
{
	const struct spaces *spaces = CONTAINER_OF(images, struct spaces, images);

	VECTOR_EACH(process, &spaces->tasks->processes) {
		struct vm *vm = (*process)->vm;

		if (vm && vm->memory_fd >= 0 && (*process)->threads.count > 0) {
			int moved = dup3(fd, vm->memory_fd, O_CLOEXEC);

			vm->memory_fd = -1;
			return moved;
		}
	}
	return -1;
}

void spaces_init(struct spaces *spaces, struct tasks *tasks,
		 const struct space_callbacks *callbacks)
{
	*spaces = (struct spaces){
		.callbacks = callbacks,
		.tasks = tasks,
		.notices = tasks->notices,
		.images.move_to_spare_descriptor = move_to_spare_descriptor,
	};
}

void space_create(struct spaces *spaces, struct process *process)
{
	struct space *space = xcalloc(1, spaces->callbacks->space_size());

	space->vm = (struct vm){ .operations = &vm_operations, .memory_fd = -1 };
	space->spaces = spaces;
	spaces->callbacks->on_create(space);
	vm_join(&space->vm, process);
}

void space_vacate(struct process *process)
{
	space_create(process_space(process)->spaces, process);
}

static void copy_module(struct space *space, const struct module *original)
{
	struct module *module = xmalloc(sizeof *module);

	*module = *original;
	module->implementations = (struct map){ 0 };
	module->semaphores = (struct semaphore_list){ 0 };
	VECTOR_EACH(semaphore, &original->semaphores)
		vector_push(&module->semaphores, *semaphore);
	sites_copy(space, module, original);
	vector_push(&space->modules, module);
}

struct error *space_fork(struct process *child, const struct space *original)
{
	space_create(original->spaces, child);
	TRY(vm_open(child));

	struct space *space = process_space(child);
	space->started_as = original->started_as ? xstrdup(original->started_as) : NULL;
	space->vm.entry_address = original->vm.entry_address;
	space->heap_start = original->heap_start;
	space->interpreter_address = original->interpreter_address;
	space->libraries_mapped = original->libraries_mapped;
	space->is_provisional = original->is_provisional;
	space->vm.takes_traps = original->vm.takes_traps;
	space->vm.sandbox = original->vm.sandbox;
	space->has_stale_jumps = original->has_stale_jumps;
	VECTOR_EACH(module, &original->modules)
		copy_module(space, *module);
	undo_copy(&space->vm.undo, &original->vm.undo);
	rescue_fork(space, original);
	slots_copy(&space->vm.slots, &original->vm.slots);
	copies_inherit(&space->copies, &original->copies);
	space->spaces->callbacks->on_fork(space, original);
	return NULL;
}

void space_drop_module(struct space *space, struct module *module)
{
	vector_remove_value(&space->modules, module);
	space->spaces->callbacks->on_unload(space, module);
	sites_forget(space, module);
	semaphores_forget(space, module);
	map_deinit(&module->implementations);
	free(module);
}

/* A module may lie between the segments of another, as the vDSO does in aarch64's ld.so. */
struct module *space_module_at(const struct space *space, uint64_t address)
{
	struct module *innermost = NULL;

	VECTOR_EACH(module, &space->modules)
		if (range_contains((*module)->range, address) &&
		    (!innermost || (*module)->range.start > innermost->range.start))
			innermost = *module;
	return innermost;
}

struct module *space_executable(const struct space *space)
{
	VECTOR_EACH(module, &space->modules)
		if ((*module)->is_executable)
			return *module;
	return NULL;
}

bool mapping_is_thread_buffer(const struct mapping *mapping)
{
	return mapping->shared && text_starts_with(mapping->path, SHARED_FILE_PATH);
}
