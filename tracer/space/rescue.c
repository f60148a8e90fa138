#include "tracer/space/rescue.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "dlang/options.h"
#include "tracer/os/procfs.h"
#include "tracer/space/birth.h"
#include "tracer/space/padding.h"
#include "tracer/space/placement.h"
#include "tracer/space/restore.h"
#include "tracer/space/space.h"
#include "tracer/task/displaced_call.h"
#include "tracer/task/inferior.h"
#include "tracer/task/settings.h"
#include "tracer/task/tasks.h"
#include "tracer/task/virtual_signals.h"
#include "tracer/task/world.h"

/* mk/rescue.mk makes the image. */
__asm__(".pushsection .rodata\n"
	"rescue_bytes: .incbin \"" RESCUE_IMAGE "\"\n"
	"rescue_bytes_end:\n"
	".popsection");

__attribute__((visibility("hidden"))) extern const uint8_t rescue_bytes[], rescue_bytes_end[];

enum { SPARE_NOTES = 64, SPARE_RECORDS = 2048 };

/* --- The tables --- */

/* The kernel's own choice may be the very place that the program is about to ask for. */
static uint64_t map_out_of_the_way(struct thread *caller, enum change_kind kind, size_t size)
{
	return placement_map_near(caller, kind, caller->process->vm->rescue.header.tables, size);
}

static size_t thread_count(const struct vm *vm)
{
	size_t count = 0;

	VECTOR_EACH(process, &vm->processes)
		count += (*process)->threads.count;
	return count;
}

static size_t records_needed(const struct space *space)
{
	return GREATER(space->vm.undo.writes.count, space->sites.count) +
	       space->vm.undo.mappings.count;
}

static bool copy_tables(const struct vm *vm, uint64_t address, uint64_t size, uint64_t log)
{
	size_t used =
		sizeof(struct rescue_tables) + vm->rescue.noted.count * sizeof(struct thread_note);
	AUTO_FREE struct rescue_tables *tables = xcalloc(1, used);

	if (vm->rescue.header.tables && !vm_read(vm, vm->rescue.header.tables, tables, used))
		return false;
	tables->size = size;
	tables->log = log;
	return vm_write(vm, address, tables, used);
}

/* The new tables are complete before the header points to them. */
static bool map_tables(struct thread *caller)
{
	struct space *space = thread_space(caller);
	struct rescue_place *place = &space->vm.rescue;
	size_t notes = 2 * thread_count(&space->vm) + 2 * SPARE_NOTES;
	struct log_mirror mirror = { .capacity = 2 * records_needed(space) + 2 * SPARE_RECORDS };
	size_t log_size =
		sizeof(struct rescue_log) + mirror.capacity * sizeof(struct rescue_record);
	size_t logs_offset = sizeof(struct rescue_tables) +
			     GREATER(notes, place->note_capacity) * sizeof(struct thread_note);
	size_t size = align_up(logs_offset + 2 * log_size, (uint64_t)getpagesize());
	uint64_t former = place->header.tables;
	uint64_t address = map_out_of_the_way(caller, CHANGE_RESCUE_TABLES, size);

	mirror.logs[0] = address + logs_offset;
	mirror.logs[1] = mirror.logs[0] + log_size;
	if (!address || !mirror_write_afresh(space, &mirror, mirror.logs[0]) ||
	    !copy_tables(&space->vm, address, size, mirror.in_use) ||
	    !vm_write(&space->vm, place->address + offsetof(struct rescue_header, tables), &address,
		      sizeof address))
		return false;
	place->header.tables = address;
	place->note_capacity = GREATER(notes, place->note_capacity);
	space->mirror = mirror;
	if (former)
		space_unmap_at(caller, former);
	space->spaces->callbacks->on_layout_change(space);
	return true;
}

/* One that can make an inferior call, and has no signal to lose by it. */
static struct thread *possible_caller(const struct vm *vm)
{
	VECTOR_EACH(process, &vm->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (thread_is_at_interrupt_stop(*thread) ||
			    (thread_is_stopped(*thread) &&
			     (*thread)->status.stop.signal == SIGTRAP))
				return *thread;
	return NULL;
}

/* It keeps some to spare, for the stops at which no memory can be mapped. */
static void make_room(struct space *space)
{
	bool is_short = records_needed(space) + SPARE_RECORDS > space->mirror.capacity ||
			thread_count(&space->vm) + SPARE_NOTES > space->vm.rescue.note_capacity;
	struct thread *caller = is_short ? possible_caller(&space->vm) : NULL;

	if (caller) {
		/* A child has the tables that there were at its fork. */
		birth_adopt_all_early(caller);
		map_tables(caller);
	}
}

bool rescue_sync(struct space *space)
{
	if (!space->vm.rescue.header.tables || space->mirror.is_frozen)
		return true;
	make_room(space);
	return mirror_update(space);
}

/* --- Coming and going --- */

/* MADV_DONTDUMP keeps the kernel from joining the mapping to others, so that it can be found. */
static bool map_code(struct thread *caller)
{
	struct vm *vm = caller->process->vm;
	struct rescue_header header;
	size_t image_size = (uintptr_t)rescue_bytes_end - (uintptr_t)rescue_bytes;
	size_t size = align_up(image_size, (uint64_t)getpagesize());
	uint64_t address = map_out_of_the_way(caller, CHANGE_RESCUE_CODE, size);
	struct syscall_request keep_apart = { SYS_madvise, { address, size, MADV_DONTDUMP } };
	int64_t result;

	memcpy(&header, rescue_bytes, sizeof header);
	header.handler += address;
	header.restorer += address;
	header.function_return += address;
	header.syscall += address;
	header.rollback = range_shift(header.rollback, address);
	header.after_call += address;
	header.step += address;
	header.after_clone = range_shift(header.after_clone, address);
	header.child_trap += address;
	header.end = address + size;
	header.tables = vm->rescue.header.tables;
	if (!address || !inferior_syscall(caller, &keep_apart, &result) ||
	    !vm_write(vm, address + sizeof header, rescue_bytes + sizeof header,
		      image_size - sizeof header) ||
	    !vm_write(vm, address, &header, sizeof header))
		return false;
	vm->rescue.address = address;
	vm->rescue.header = header;
	return true;
}

static bool has_blocked_sigtrap_pending(const struct process *process)
{
	struct task_status status;

	VECTOR_EACH(thread, &process->threads)
		if (procfs_status((*thread)->tid, &status) &&
		    (status.own_pending_signals | status.shared_pending_signals) &
			    status.blocked_signals & signal_bit(SIGTRAP))
			return true;
	return false;
}

/* If possible, one that a return path can lead back to. */
static struct thread *choose_caller(const struct process *process)
{
	struct thread *any = NULL;

	VECTOR_EACH(thread, &process->threads) {
		if (!thread_is_stopped(*thread))
			continue;
		if (padding_find(process_space(process), thread_position(*thread).pc))
			return *thread;
		any = any ?: *thread;
	}
	return any;
}

static bool is_dying(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!thread_is_exiting(*thread) && (*thread)->status.stop.kind != STOP_DEATH)
			return false;
	return true;
}

static bool wants_rescue(const struct process *process)
{
	return !process_dies_with_tracer(process) && !process->tasks->options->unguarded;
}

bool rescue_map(struct thread *caller)
{
	const struct rescue_place *place = &caller->process->vm->rescue;

	return place->header.tables || (wants_rescue(caller->process) &&
					(place->address || map_code(caller)) && map_tables(caller));
}

static const char *guard_processes(const struct vm *vm)
{
	VECTOR_EACH(process, &vm->processes) {
		struct thread *caller = choose_caller(*process);

		if (has_blocked_sigtrap_pending(*process))
			return "a SIGTRAP is pending that it blocks";
		if (!caller && !is_dying(*process))
			return "it or a process in its memory has no thread that can be stopped";
		if (caller && !rescue_map(caller))
			return "no memory can be mapped in it";
	}
	VECTOR_EACH(process, &vm->processes)
		if (choose_caller(*process) && !virtual_signals_begin(choose_caller(*process)))
			return "its signal actions cannot be set";
	return NULL;
}

struct error *rescue_install(struct thread *caller)
{
	const char *refusal =
		wants_rescue(caller->process) ? guard_processes(caller->process->vm) : NULL;

	if (!refusal)
		return NULL;
	VECTOR_EACH(process, &caller->process->vm->processes)
		virtual_signals_end(*process, choose_caller(*process));
	rescue_remove(choose_caller(caller->process) ?: caller);
	return error_create("%s, so nothing could take the probes out if the tracer were killed; "
			    "-x unguarded takes the risk",
			    refusal);
}

/* A handler that is in no file may be that of another tracer's rescue, which is yet to run. */
void rescue_install_early(struct thread *caller)
{
	const struct space *space = thread_space(caller);
	struct signal_action action;

	sandbox_learn(caller);
	if (!inferior_get_action(caller, WAKE_SIGNAL, &action) ||
	    (action.handler > HANDLER_IGNORE && !space_module_at(space, action.handler)))
		return;
	if (rescue_map(caller))
		virtual_set_action(caller, WAKE_SIGNAL, &action);
}

void rescue_remove_early(struct process *process)
{
	struct vm *vm = process->vm;
	struct thread *caller =
		vm->rescue.address && !vm->takes_traps ? choose_caller(process) : NULL;

	if (caller) {
		virtual_signals_end(process, caller);
		rescue_remove(caller);
	}
}

void rescue_fork(struct space *child, const struct space *original)
{
	child->vm.rescue =
		(struct rescue_place){ .header = original->vm.rescue.header,
				       .address = original->vm.rescue.address,
				       .note_capacity = original->vm.rescue.note_capacity };
	child->mirror = original->mirror;
	child->mirror.is_current = false;
}

/* Most children are let go at once, and rewriting a large log for each would slow every fork. */
void rescue_start_thread(struct thread *thread)
{
	struct space *space = thread_space(thread);

	if (!thread->process->is_guarded)
		return;
	if (thread->tid == thread->process->pid) {
		displaced_call_end_in_child(thread);
		virtual_signals_inherit(thread);
	}
	if (thread->process->state == PROCESS_LEAVING && thread_count(&space->vm) == 1) {
		RESCUE_TELL(&space->vm, is_pinned, &(bool){ true });
		space->mirror.is_frozen = true;
	} else {
		make_room(space);
	}
}

static bool is_in_the_way(const struct space *space, enum change_kind kind,
			  const struct memory_call *call)
{
	VECTOR_EACH(mapping, &space->vm.undo.mappings)
		if (mapping->kind == kind && memory_call_touches(call, mapping->range))
			return true;
	return false;
}

/* Both copies work until the old one is unmapped, since they have the same tables. */
static bool move_code(struct thread *caller)
{
	struct vm *vm = caller->process->vm;
	struct rescue_place former = vm->rescue;

	if (vm->processes.count > 1 || !map_code(caller) ||
	    !virtual_signals_follow_rescue(caller, former.header.handler))
		return false;
	space_unmap_at(caller, former.address);
	thread_space(caller)->spaces->callbacks->on_layout_change(thread_space(caller));
	return true;
}

bool rescue_make_way(struct thread *thread, const struct memory_call *call)
{
	const struct space *space = thread_space(thread);
	bool needs_code = is_in_the_way(space, CHANGE_RESCUE_CODE, call);
	bool needs_tables = is_in_the_way(space, CHANGE_RESCUE_TABLES, call);

	if (!thread->process->is_guarded || (!needs_code && !needs_tables))
		return true;
	birth_adopt_all_early(thread);
	stop_other_threads(thread); /* the threads just adopted */
	return (!needs_code || move_code(thread)) && (!needs_tables || map_tables(thread));
}

/* The code goes last, since it is by that that the next tracer finds anything. */
void rescue_remove(struct thread *caller)
{
	struct vm *vm = caller->process->vm;

	if (vm->rescue.address &&
	    vm_may_use(vm, (struct range){ vm->rescue.address, vm->rescue.header.end }))
		return;
	VECTOR_EACH(process, &vm->processes) {
		if (process_setting(*process, CHANGE_ACTIONS))
			return;
		VECTOR_EACH(thread, &(*process)->threads)
			if ((*thread)->noted.number)
				return;
	}
	if (vm->rescue.address)
		vm_write(vm, vm->rescue.address + offsetof(struct rescue_header, tables),
			 &(uint64_t){ 0 }, sizeof(uint64_t));
	vector_deinit(&vm->rescue.noted);
	vm->rescue = (struct rescue_place){ 0 };
	space_unmap(caller, CHANGE_RESCUE_TABLES);
	space_unmap(caller, CHANGE_RESCUE_CODE);
}
