#include "tracer/space/space.h"

#include <unistd.h>

#include "base/error.h"
#include "symbols/object.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/image/image.h"
#include "tracer/os/descriptors.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm_access.h"

void space_share(struct process *process, struct space *space)
{
	space_leave(process);
	process->space = space;
	vector_push(&space->processes, process);
}

void space_vacate(struct process *process)
{
	struct space *space = xmalloc(sizeof *space);

	*space = (struct space){ .tracer = process->tracer, .memory_fd = -1 };
	space_share(process, space);
}

struct error *space_open_memory(struct process *process)
{
	const struct thread *thread = process_live_thread(process);

	int fd = memory_open(thread ? thread->tid : process->pid);

	if (fd < 0)
		return error_from_errno("cannot open its memory");
	process->space->is_open = true;
	if (process->space->memory_fd >= 0)
		close(process->space->memory_fd);
	process->space->memory_fd = -1;
	if (descriptor_may_be_kept(fd))
		process->space->memory_fd = fd;
	else
		close(fd);
	return NULL;
}

struct error *space_open(struct process *process)
{
	space_vacate(process);
	return space_open_memory(process);
}

static void copy_module(struct space *space, const struct module *original)
{
	struct module *module = xmalloc(sizeof *module);

	*module = *original;
	module->implementations = (struct map){ 0 };
	module->semaphores = (struct address_list){ 0 };
	VECTOR_EACH(semaphore, &original->semaphores)
		vector_push(&module->semaphores, *semaphore);
	sites_copy(space, module, original);
	vector_push(&space->modules, module);
}

struct error *space_fork(struct process *child, const struct space *original)
{
	TRY(space_open(child));

	struct space *space = child->space;
	space->started_as = original->started_as ? xstrdup(original->started_as) : NULL;
	space->added_variable = original->added_variable;
	space->entry_address = original->entry_address;
	space->heap_start = original->heap_start;
	space->interpreter_address = original->interpreter_address;
	space->libraries_mapped = original->libraries_mapped;
	space->is_provisional = original->is_provisional;
	space->prepared = original->prepared;
	space->sandbox = original->sandbox;
	space->has_stale_jumps = original->has_stale_jumps;
	VECTOR_EACH(module, &original->modules)
		copy_module(space, *module);
	slots_copy(&space->slots, &original->slots);
	copies_inherit(&space->copies, &original->copies);
	space->tail_calls = tail_calls_copy(original->tail_calls, child->pid);
	jump_fork(space, original);
	return NULL;
}

void space_drop_module(struct space *space, struct module *module)
{
	vector_remove_value(&space->modules, module);
	jump_forget_module(space, module);
	sites_forget(space, module);
	map_deinit(&module->implementations);
	vector_deinit(&module->semaphores);
	free(module);
}

static void destroy(struct space *space)
{
	jump_forget_space(space);
	while (space->modules.count)
		space_drop_module(space, vector_last(&space->modules));
	vector_deinit(&space->modules);
	vector_deinit(&space->processes);
	vector_deinit(&space->unplanted);
	map_deinit(&space->sites);
	slots_deinit(&space->slots);
	copies_deinit(&space->copies);
	tail_calls_destroy(space->tail_calls);
	if (space->memory_fd >= 0)
		close(space->memory_fd);
	free(space->started_as);
	free(space);
}

void space_leave(struct process *process)
{
	struct space *space = process->space;

	if (!space)
		return;
	process->space = NULL;
	vector_remove_value(&space->processes, process);
	if (space->processes.count == 0)
		destroy(space);
}

struct thread *space_live_thread(const struct space *space)
{
	VECTOR_EACH(process, &space->processes)
		if (process_live_thread(*process))
			return process_live_thread(*process);
	return NULL;
}

struct thread *space_thread_in_hand(const struct space *space)
{
	VECTOR_EACH(process, &space->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (thread_is_stopped(*thread))
				return *thread;
	return NULL;
}

/* A thread that is exiting has its memory until it is resumed. */
bool space_mappings(const struct space *space, struct mappings *out)
{
	VECTOR_EACH(process, &space->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if ((!(*thread)->exiting || !(*thread)->running) &&
			    procfs_mappings((*thread)->tid, out))
				return true;
	return false;
}

/* One may lie in a gap between the segments of another, as the vDSO does in aarch64's ld.so. */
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

struct range module_code(const struct module *module)
{
	size_t count;
	const struct range *code = object_code_ranges(module->image->object, &count);

	return count ? range_shift((struct range){ code[0].start, code[count - 1].end },
				   module->bias)
		     : (struct range){ 0 };
}

const uint8_t *module_file_bytes(const struct module *module, uint64_t address, size_t size)
{
	uint64_t linked_address = address - module->bias;

	return object_view(module->image->object,
			   (struct range){ linked_address, linked_address + size });
}

uint64_t module_linked_address(const struct module *module, const char *name)
{
	const struct symbol *symbol = object_symbol_named(module->image->object, name, NULL);

	return symbol && symbol->kind != SYMBOL_IFUNC ? symbol->address : 0;
}

uint64_t module_symbol_address(const struct module *module, const char *name)
{
	uint64_t linked_address = module_linked_address(module, name);

	return linked_address ? module->bias + linked_address : 0;
}

/* It stays at 0 in a child that was forked just before we raised it in the parent. */
static bool add_to_semaphore(const struct space *space, uint64_t address, int change)
{
	uint16_t count;

	if (!space_read(space, address, &count, sizeof count) || count + change < 0)
		return false;
	count += change;
	return (change > 0 ? space_write : space_write_back)(space, address, &count, sizeof count);
}

void module_need_semaphore(struct module *module, uint64_t address)
{
	VECTOR_EACH(known, &module->semaphores)
		if (*known == address)
			return;
	vector_push(&module->semaphores, address);
}

void space_raise_semaphores(const struct space *space, struct module *module)
{
	while (module->raised_count < module->semaphores.count) {
		if (add_to_semaphore(space, module->semaphores.items[module->raised_count], 1))
			module->raised_count++;
		else
			vector_remove(&module->semaphores, module->raised_count);
	}
}

void space_restore(struct space *space)
{
	jump_withdraw(space);
	copies_repair_all(space);
	VECTOR_EACH(module, &space->modules) {
		sites_lift(space, *module);
		while ((*module)->raised_count > 0)
			add_to_semaphore(
				space, (*module)->semaphores.items[--(*module)->raised_count], -1);
	}
	space->restored = true;
}
