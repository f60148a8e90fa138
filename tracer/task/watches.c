/*
 * The hardware tells that some bytes were touched, but not what they held. So each watch keeps the
 * value that was last seen, and that is the old value of the next hit.
 *
 * It would go stale with each write that no watchpoint sees: the kernel's, as in read() or for a
 * signal's frame, and that of an instruction that we emulate. So threads stop at every system call,
 * and the value is compared at every stop. A change counts as a write by the thread that has
 * stopped, unless another is about to own up to it.
 */
#include "tracer/task/watches.h"

#include <inttypes.h>

#include "arch/watch.h"
#include "base/bits.h"
#include "base/error.h"
#include "tracer/os/procfs.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/output.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/world.h"

static uint64_t size_of(struct range range)
{
	return range.end - range.start;
}

/* --- The list --- */

/* The most that one watchpoint can cover at the start of a range. */
static uint32_t first_piece(struct range range)
{
	uint32_t size = WATCHPOINT_SPAN;

	while (range.start % size != 0 || size > size_of(range))
		size /= 2;
	return size;
}

static uint64_t count_pieces(struct range range)
{
	uint64_t count = 0;

	while (range.start < range.end) {
		uint32_t size = first_piece(range);
		uint64_t run = size == WATCHPOINT_SPAN ? size_of(range) / size : 1;

		count += run;
		range.start += run * size;
	}
	return count;
}

static void list_watchpoints(const struct watches *watches, struct watchpoint_list *out)
{
	VECTOR_EACH(watch, watches) {
		for (struct range rest = watch->range; rest.start < rest.end;
		     rest.start += first_piece(rest))
			out->items[out->count++] =
				(struct watchpoint){ rest.start, first_piece(rest), watch->kind };
	}
}

/* Where only a stopped thread can tell the number and there is none, arming finds it out. */
static struct error *check_room(const struct vm *vm, struct range range)
{
	const struct thread *thread = vm_stopped_thread(vm);
	size_t room = debug_registers_count(thread ? thread->tid : 0) ?: MOST_WATCHPOINTS;
	struct watchpoint_list taken = { 0 };

	list_watchpoints(&vm->watches, &taken);
	if (taken.count + count_pieces(range) <= room)
		return NULL;
	return error_create("the CPU has only %zu hardware watchpoints, each for up to %d aligned "
			    "bytes; this needs %" PRIu64 " and %zu are in use",
			    room, WATCHPOINT_SPAN, count_pieces(range), taken.count);
}

static bool is_in_shared_memory(const struct vm *vm, uint64_t address)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };
	const struct mapping *mapping =
		vm_mappings(vm, &mappings) ? mappings_find(&mappings, address) : NULL;

	return mapping && mapping->shared;
}

struct error *watches_add(struct vm *vm, struct watch watch)
{
	struct tasks *tasks = vm->processes.items[0]->tasks;
	struct range whole = watch.range;

	VECTOR_EACH(other, &vm->watches)
		if (other->owner == watch.owner && other->origin == whole.start)
			return NULL;
	TRY(check_room(vm, whole));
	watch.origin = whole.start;
	watch.is_shared = is_in_shared_memory(vm, whole.start);
	if (watch.is_shared)
		notice(tasks->notices,
		       "watched bytes are in shared memory: what other processes do "
		       "to them is not seen, and can make the old value wrong");
	for (; watch.range.start < whole.end; watch.range.start = watch.range.end) {
		watch.range.end = whole.end;
		if (size_of(whole) > WATCHPOINT_SPAN)
			watch.range.end = watch.range.start + first_piece(watch.range);
		vm->watches.items[vm->watches.count++] = watch;
	}
	vm->watches.have_grown = true;
	VECTOR_EACH(process, &vm->processes)
		world_interrupt(*process, WORLD_IN_KERNEL);
	return NULL;
}

static void remove_at(struct watches *watches, size_t index)
{
	for (watches->count--; index < watches->count; index++)
		watches->items[index] = watches->items[index + 1];
}

void watches_remove(struct vm *vm, const void *owner, uint64_t origin)
{
	for (size_t i = vm->watches.count; i-- > 0;)
		if (vm->watches.items[i].owner == owner && vm->watches.items[i].origin == origin)
			remove_at(&vm->watches, i);
}

void watches_remove_within(struct vm *vm, struct range range)
{
	for (size_t i = vm->watches.count; i-- > 0;)
		if (range_contains(range, vm->watches.items[i].origin))
			remove_at(&vm->watches, i);
}

void watches_fork(struct vm *child, const struct vm *original)
{
	child->watches = original->watches;
	VECTOR_EACH(watch, &child->watches)
		watch->is_known = false;
}

/* --- Values --- */

/* Unlike a copyin, this never waits for a userfaultfd, whose handler may be waiting for us. */
static bool read_value(const struct thread *thread, const struct watch *watch, uint64_t *out)
{
	uint64_t value = 0, size = size_of(watch->range);
	bool is_read = vm_read(thread->process->vm, watch->range.start, &value, size);

	*out = watch->is_unsigned ? value : sign_extend(value, 8 * (unsigned)size);
	return is_read;
}

static bool has_changed(const struct thread *thread, struct watch *watch)
{
	uint64_t value;

	watch->is_known &= read_value(thread, watch, &value);
	return watch->is_known && value != watch->value;
}

static bool is_watching(const struct thread *thread)
{
	const struct vm *vm = thread->process->vm;

	return vm->watches.count > 0 && vm->takes_traps && process_is_traced(thread->process);
}

void watches_arm(struct thread *thread)
{
	struct watches *watches = &thread->process->vm->watches;
	struct watchpoint_list list;

	list.count = 0;
	if (is_watching(thread)) {
		list_watchpoints(watches, &list);
		VECTOR_EACH(watch, watches)
			if (!watch->is_known)
				watch->is_known = read_value(thread, watch, &watch->value);
	}

	struct error *refusal = watchpoints_assign(thread, &list);
	if (refusal)
		tasks_fail(thread->tasks, refusal);
}

/* --- Who has touched it --- */

static bool has_hit(const struct thread *thread, const struct watch *watch)
{
	const struct thread_watchpoints *own = &thread->watchpoints;

	for (size_t i = 0; i < own->list.count; i++)
		if (own->hits & 1U << i && own->list.items[i].kind == watch->kind &&
		    range_contains(watch->range, own->list.items[i].address))
			return true;
	return false;
}

/* Each other thread that has touched the bytes is then stopped, with its hit yet to be reported. */
static bool is_hit_by_another(struct thread *thread, const struct watch *watch)
{
	if (watchpoint_traps_before_access)
		return false;
	world_stop(thread->process->vm, WORLD_IN_KERNEL);
	VECTOR_EACH(other, &thread->process->threads) {
		if (*other == thread || !thread_is_queued(*other))
			continue;
		watchpoints_collect_hits(*other);
		if (has_hit(*other, watch))
			return true;
	}
	return false;
}

static bool is_in_call_on(const struct thread *thread, const struct watch *watch)
{
	return thread->call.phase == CALL_RUNNING &&
	       output_may_overlap(thread->process->vm, &thread->call.request, watch->range);
}

static bool is_left_to_another_call(const struct thread *thread, const struct watch *watch)
{
	VECTOR_EACH(other, &thread->process->threads)
		if (is_in_call_on(*other, watch))
			return !is_in_call_on(thread, watch);
	return false;
}

/* True if the thread has touched the bytes. Then `out` tells how, and the new value is kept. */
static bool examine(struct thread *thread, struct watch *watch, struct watch_hit *out)
{
	bool is_unseen = !has_hit(thread, watch);

	if (is_unseen && (!has_changed(thread, watch) || is_left_to_another_call(thread, watch)))
		return false;
	*out = (struct watch_hit){ .old_value = watch->value,
				   .is_unseen = is_unseen,
				   .is_contended = is_hit_by_another(thread, watch) };
	if (is_unseen && out->is_contended)
		return false;
	watch->is_known = read_value(thread, watch, &watch->value);
	out->new_value = watch->value;
	return !is_unseen ||
	       (watch->is_known && (!watch->is_shared || is_in_call_on(thread, watch)));
}

/* All are examined before any is announced, since a clause may change the list. */
static void report(struct thread *thread)
{
	struct watch touched[MOST_WATCHPOINTS];
	struct watch_hit hits[MOST_WATCHPOINTS];
	size_t count = 0;

	if (!watchpoint_traps_before_access)
		watchpoints_collect_hits(thread);
	VECTOR_EACH(watch, &thread->process->vm->watches) {
		if (examine(thread, watch, &hits[count])) {
			touched[count] = *watch;
			hits[count].watch = &touched[count];
			count++;
		}
	}
	thread->watchpoints.hits = 0;
	for (size_t i = 0; i < count; i++)
		tasks_announce((struct occurrence){
			.kind = OCCURRENCE_WATCH, .thread = thread, .watch_hit = &hits[i] });
}

static bool is_at_syscall_stop(const struct thread *thread)
{
	return thread->status.stop.kind == STOP_SYSCALL || thread->status.stop.kind == STOP_SECCOMP;
}

/* At the exit of a system call, while its arguments are still known. */
void watches_before_stop(struct thread *thread)
{
	if (is_at_syscall_stop(thread) && thread->call.phase == CALL_RUNNING && is_watching(thread))
		report(thread);
}

void watches_after_stop(struct thread *thread)
{
	struct watches *watches = &thread->process->vm->watches;

	if (!thread_is_stopped(thread) || !is_watching(thread))
		return;
	if (!is_at_syscall_stop(thread))
		report(thread);

	/* This thread may be about to hand the new bytes to another. */
	if (watches->have_grown)
		world_stop(thread->process->vm, WORLD_IN_KERNEL);
	watches->have_grown = false;
}
