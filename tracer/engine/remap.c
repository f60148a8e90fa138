/*
 * The address space is the program's. Two kinds of its calls to mmap(), mprotect(), madvise() and
 * their kin concern us:
 *
 *  - One that touches our own memory, or needs its place. We move away before the call is made.
 *  - One that touches a module's code, and so may discard our traps, move the code into huge pages
 *    or make it writable. The jumps there become traps before the call, and every trap is checked
 *    after it. No other thread runs in between, so none can pass a trap that has gone.
 */
#include "tracer/engine/remap.h"

#include "tracer/engine/jump/jump.h"
#include "tracer/engine/state.h"
#include "tracer/engine/trap/slot_areas.h"
#include "tracer/probe/hit.h"
#include "tracer/space/birth.h"
#include "tracer/space/copies.h"
#include "tracer/space/memory_call.h"
#include "tracer/space/module.h"
#include "tracer/space/plant.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/world.h"

bool remap_concerns_syscall(long number)
{
	static const uint64_t no_arguments[MEMORY_CALL_ARGUMENTS];
	struct memory_call unused;

	return memory_call_decode(number, no_arguments, 0, &unused);
}

static bool touches_sites(const struct space *space, const struct memory_call *call)
{
	VECTOR_EACH(module, &space->modules)
		if ((*module)->sites.count > 0 && memory_call_touches(call, module_code(*module)))
			return true;
	return false;
}

bool remap_before_syscall(struct hit *hit, const struct syscall_request *request)
{
	struct thread *thread = hit->thread;
	struct space *space = thread_space(thread);
	struct memory_call call;

	if (!memory_call_decode(request->number, request->arguments, space->heap_start, &call))
		return false;
	space->claimed = call;
	if (!rescue_make_way(thread, &call) && process_is_target(thread->process)) {
		process_refuse_traps(
			thread->process,
			"it needs the addresses of the code that would take the probes "
			"out if the tracer were killed; -x unguarded does without that");
		hit->stay = true;
		return false;
	}
	if (jump_make_way(space, &call)) {
		hit->stay = true;
		return false;
	}
	slots_make_way(thread, &call);

	bool remaps_code = touches_sites(space, &call);
	if (remaps_code) {
		birth_adopt_all_early(thread);
		jump_pause(space, &call);
	}

	struct remapping *remapping = &engine_thread(thread)->remapping;
	remapping->call = call;
	remapping->kind = remaps_code             ? REMAPS_CODE
			  : jump_is_paused(space) ? REMAPS_OUR_MEMORY
						  : REMAPS_NOTHING;
	thread->call.remaps = remapping->kind != REMAPS_NOTHING;
	return thread->call.remaps;
}

static void check_code(struct thread *thread, const struct memory_call *call)
{
	struct space *space = thread_space(thread);

	stop_other_threads(thread);
	space_scan(thread);
	for (size_t i = 0; i < COUNT_OF(call->ranges); i++) {
		copies_erase_jumps(space, call->ranges[i]);
		sites_replant(space, call->ranges[i]);
	}
}

void remap_after_stop(struct thread *thread)
{
	struct space *space = thread_space(thread);
	struct remapping *remapping = &engine_thread(thread)->remapping;
	bool remaps_code = remapping->kind == REMAPS_CODE;

	if (remapping->kind == REMAPS_NOTHING || space->restored)
		return;
	if (!thread->call.remaps) {
		remapping->kind = REMAPS_NOTHING;
		if (remaps_code)
			check_code(thread, &remapping->call);
		space->claimed = (struct memory_call){ 0 };
		jump_unpause(space);
	} else if (remaps_code) {
		run_exclusively(thread);
	}
}
