/*
 * Getting past a watchpoint on a CPU that traps before the access. The instruction is stepped with
 * the watchpoint lifted in this thread alone, so no other can slip past meanwhile.
 *
 * For an event the kernel has done the lifting, and has begun a step of its own. It keeps the end
 * of the next step to itself, and until then none of the thread's watchpoints work. So the copy
 * that a guarded process runs in place of a step is started as a step too; see inferior.c.
 */
#include "arch/watch.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/watchpoints.h"
#include "tracer/task/world.h"

enum { LONGEST_ATOMIC_RETRY = 64 /* instructions */ };

/* A step that is taken for any other reason must not trap. What it writes is found afterwards. */
void watchpoints_before_step(struct thread *thread)
{
	if (watchpoint_traps_before_access)
		watchpoints_keep_only(thread, thread->watchpoints.armed_in_step);
}

/* The address is the access's, which may begin below the bytes that are watched. */
static unsigned nearest_armed(const struct thread *thread, uint64_t address)
{
	const struct thread_watchpoints *own = &thread->watchpoints;
	uint64_t best = UINT64_MAX;
	unsigned nearest = 0;

	for (size_t i = 0; i < own->list.count; i++) {
		const struct watchpoint *point = &own->list.items[i];
		uint64_t last = point->address + point->size - 1;
		uint64_t distance = address < point->address ? point->address - address
							     : address - LESSER(address, last);

		/* Of two on the same bytes, only the one for any access is sure to be hit. */
		uint64_t rank = 2 * distance + (point->kind == WATCH_WRITE);
		if (watchpoints_armed(thread) & 1U << i && rank < best) {
			best = rank;
			nearest = 1U << i;
		}
	}
	return nearest;
}

static bool step(struct thread *thread)
{
	bool has_stepped = inferior_can_step(thread) && inferior_step(thread, false);

	thread->watchpoints.kernel_awaits_step = false;
	return has_stepped;
}

static bool has_trapped_again(struct thread *thread, siginfo_t *info)
{
	if (!thread_is_queued(thread) || thread->status.stop.kind != STOP_SIGNAL ||
	    !thread_get_signal_info(thread, info) || !watchpoints_have_raised(thread, info))
		return false;
	status_on_turn(&thread->status);
	return true;
}

/* Lifts one watchpoint after another until the step gets through, and so learns which it hits. */
static bool step_by_trial(struct thread *thread, siginfo_t info)
{
	struct thread_watchpoints *own = &thread->watchpoints;
	bool has_stepped;

	do {
		own->hits |= nearest_armed(thread, (uintptr_t)info.si_addr);
		own->armed_in_step = watchpoints_armed(thread) & ~own->hits;
		has_stepped = step(thread);
		own->armed_in_step = 0;
	} while (!has_stepped && watchpoints_armed(thread) && has_trapped_again(thread, &info));
	return has_stepped;
}

/* A trap of ours reads as one, and so ends a sequence. */
static bool decode_next(struct thread *thread, struct instruction *out)
{
	uint64_t pc = thread_position(thread).pc;
	uint8_t code[ARCH_LONGEST_TRAP];

	return vm_read(thread->process->vm, pc, code, sizeof code) &&
	       instruction_decode(code, sizeof code, pc, out);
}

static bool run_one(struct thread *thread, const struct instruction *next)
{
	if (next->flow == FLOW_SYSCALL || next->flow == FLOW_HALT || !thread_edit_registers(thread))
		return false;
	return instruction_emulate(next, &thread->registers, &thread->memory) || step(thread);
}

/*
 * An exclusive store fails if its thread has stopped since the load, and the program then tries
 * again and traps again, for ever. So with all other threads stopped, the thread is stepped through
 * one try, whose store is made for it. False if the try gives up before its store.
 */
static bool finish_atomic_sequence(struct thread *thread, bool has_loaded)
{
	struct instruction next;

	for (int i = 0; i < LONGEST_ATOMIC_RETRY && decode_next(thread, &next); i++) {
		if (has_loaded && next.role == ROLE_EXCLUSIVE_STORE)
			return thread_edit_registers(thread) &&
			       instruction_force_store(&next, &thread->registers, &thread->memory);
		if ((has_loaded && instruction_accesses_memory(&next)) || !run_one(thread, &next))
			break;
		has_loaded |= next.role == ROLE_EXCLUSIVE_LOAD;
	}
	return false;
}

static unsigned those_for_writes(const struct watchpoint_list *list)
{
	unsigned mask = 0;

	for (size_t i = 0; i < list->count; i++)
		mask |= (unsigned)(list->items[i].kind == WATCH_WRITE) << i;
	return mask;
}

void watchpoints_step_past(struct thread *thread, const siginfo_t *info)
{
	struct thread_watchpoints *own = &thread->watchpoints;
	struct instruction first;
	bool is_atomic = decode_next(thread, &first) &&
			 (first.role == ROLE_EXCLUSIVE_LOAD || first.role == ROLE_EXCLUSIVE_STORE);

	if (is_atomic)
		stop_other_threads(thread);
	watchpoints_collect_hits(thread);
	own->kernel_awaits_step = signal_is_from_watch_event(info);

	bool has_stepped =
		info->si_code == TRAP_HWBKPT ? step_by_trial(thread, *info) : step(thread);
	if (!thread_is_stopped(thread))
		own->hits = 0; /* something else has come first, and the access will trap again */
	else if (has_stepped && is_atomic &&
		 !finish_atomic_sequence(thread, first.role == ROLE_EXCLUSIVE_LOAD))
		own->hits &= ~those_for_writes(&own->list);
}
