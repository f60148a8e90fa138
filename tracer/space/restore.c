#include "tracer/space/restore.h"

#include <sys/syscall.h>

#include "tracer/os/procfs.h"
#include "tracer/space/plant.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/tasks.h"

/* --- A process as the target of a replay --- */

struct process_target {
	struct undo_target target;
	const struct vm *vm;
	struct thread *caller;    /* makes the calls of munmap() */
	struct mappings mappings; /* read when first needed */
};

static struct process_target *live(struct undo_target *target)
{
	return CONTAINER_OF(target, struct process_target, target);
}

static bool read_memory(struct undo_target *target, uint64_t address, void *bytes, size_t size)
{
	return vm_read(live(target)->vm, address, bytes, size);
}

static bool write_memory(struct undo_target *target, uint64_t address, const void *bytes,
			 size_t size)
{
	return vm_write_back(live(target)->vm, address, bytes, size);
}

/* The notice names no child, since a process may make thousands that all have its filter. */
void space_call_munmap(struct thread *caller, struct range range)
{
	struct syscall_request request = { SYS_munmap, { range.start, range.end - range.start } };
	int64_t result;

	if (range.start < range.end &&
	    (!inferior_syscall(caller, &request, &result) || result != 0) &&
	    thread_is_stopped(caller))
		notice(caller->tasks->notices,
		       "some of the tracer's memory stays mapped in pid %d or a child: munmap() "
		       "cannot be called there",
		       caller->process->lineage);
}

/*
 * Thread buffers are added while threads run, so a child's log may list one that came after the
 * fork, where the child has other memory. Only what the kernel shows to be ours is unmapped.
 */
static void unmap_thread_buffers(struct process_target *target, struct range range)
{
	struct range ours = { 0 };

	if (target->mappings.count == 0)
		procfs_mappings(target->caller->tid, &target->mappings);
	VECTOR_EACH(mapping, &target->mappings) {
		if (!ranges_overlap(mapping->range, range) || !mapping_is_thread_buffer(mapping))
			continue;

		struct range part = ranges_intersect(mapping->range, range);
		if (part.start != ours.end) {
			space_call_munmap(target->caller, ours);
			ours.start = part.start;
		}
		ours.end = part.end;
	}
	space_call_munmap(target->caller, ours);
}

/* Neither a thread nor the next tracer may count on the memory, if we are killed after the call. */
static void unmap(struct undo_target *target, struct undo_mapping mapping)
{
	vm_flush_registers(live(target)->vm);
	rescue_sync(thread_space(live(target)->caller));
	if (mapping.kind == CHANGE_THREAD_BUFFER)
		unmap_thread_buffers(live(target), mapping.range);
	else
		space_call_munmap(live(target)->caller, mapping.range);
}

static struct process_target target_of(const struct space *space, struct thread *caller)
{
	return (struct process_target){ .target = { read_memory, write_memory, unmap },
					.vm = &space->vm,
					.caller = caller };
}

/* --- Replays --- */

/* A trap that could not be taken out is still in the log, and its site stays planted. */
static void note_traps_lifted(struct space *space)
{
	MAP_EACH(entry, &space->sites) {
		struct site *site = entry->value;

		site->planted = site->is_logged = false;
	}
	VECTOR_EACH(write, &space->vm.undo.writes) {
		struct site *site =
			write->kind == CHANGE_TRAP ? map_get(&space->sites, write->address) : NULL;

		if (site)
			site->planted = site->is_logged = true;
	}
}

void space_undo(struct space *space, unsigned kinds)
{
	struct process_target process = target_of(space, NULL);

	undo_replay(&space->vm.undo, &process.target, kinds);
	if (kinds & CHANGE_TRAP)
		note_traps_lifted(space);
}

void space_undo_jump(struct space *space, uint64_t address)
{
	struct process_target process = target_of(space, NULL);

	undo_replay_jump(&space->vm.undo, &process.target, address);
}

void space_unmap(struct thread *caller, unsigned kinds)
{
	struct space *space = thread_space(caller);
	struct process_target process = target_of(space, caller);

	undo_replay(&space->vm.undo, &process.target, kinds);
	mappings_deinit(&process.mappings);
}

void space_unmap_at(struct thread *caller, uint64_t address)
{
	struct space *space = thread_space(caller);
	struct process_target process = target_of(space, caller);

	undo_replay_mapping(&space->vm.undo, &process.target, address);
	mappings_deinit(&process.mappings);
}

void space_restore(struct space *space)
{
	copies_repair_all(space);
	space_undo(space, CHANGES_TO_CODE | CHANGE_SEMAPHORE);
	space->restored = true;
}

/* --- Patches that the program has overwritten --- */

/* The module's first site in any of the ranges, or NULL. */
static const struct site *first_site_in(const struct space *space, const struct module *module,
					const struct range_list *ranges)
{
	VECTOR_EACH(range, ranges) {
		if (!ranges_overlap(*range, module->range))
			continue;
		for (uint64_t address = range->start; address < range->end; address++) {
			const struct site *site = map_get(&space->sites, address);

			if (site && site->module == module && !site->is_being_stepped)
				return site;
		}
	}
	return NULL;
}

void space_report_lost_sites(const struct space *space)
{
	struct process_target process = target_of(space, NULL);
	AUTO_VECTOR struct range_list overwritten = { 0 };

	undo_list_overwritten(&space->vm.undo, &process.target, &overwritten);
	VECTOR_EACH(module, &space->modules) {
		const struct site *lost = first_site_in(space, *module, &overwritten);

		if (lost)
			site_report_lost(space, lost);
	}
	copies_report_second_mappings(space);
}
