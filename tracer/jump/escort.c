/*
 * Threads that stop in a trampoline or in the resident.
 *
 * A signal handler must see the program's own pc and stack, and must not start a firing in the
 * middle of another. Samples, detaching and patching want the same. So such a thread is first taken
 * on to the program's code, with all signals but faults blocked:
 *
 *	in a trampoline   by single steps, of which there are few;
 *	in the resident   at full speed, to a system call that it makes at its end when asked to.
 *	                  The registers that it saved then put the thread just after its call-out.
 *
 * A signal that was being delivered is held meanwhile, and takes the place of the last step's. One
 * that suspends the process has no handler to wait for, and is passed on at once.
 *
 * No other thread is heard during an escort, so it must end. It stalls if the thread waits for a
 * page that another is to supply (userfaultfd), or runs in circles because its slab is damaged.
 */
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/control/addressee.h"
#include "tracer/control/process.h"
#include "tracer/control/reports.h"
#include "tracer/control/signals.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/jump/engine.h"
#include "tracer/jump/hand_over.h"
#include "tracer/jump/trampoline.h"
#include "tracer/providers/provider.h"
#include "tracer/space/space.h"
#include "tracer/task_stat.h"

enum { PATIENCE_NS = 250 * NS_PER_MS, LONGEST_FIRING_NS = NS_PER_SECOND, MOST_STALLS = 4 };

struct escort {
	struct thread *thread;
	struct engine *engine;
	bool is_masked;
	uint64_t own_mask;
	VECTOR(siginfo_t) to_resend; /* faults' signals that somebody sent meanwhile */
	bool is_entering_syscall;
	uint64_t signal_stop; /* the thread's stop_count when it last stopped for a signal */
	siginfo_t suspension; /* has been passed on, and is yet to be observed */

	uint64_t next_look_ns;
	uint64_t first_cpu_time_ns; /* the thread's at the first look; 0 until then */
	bool has_stalled;
	unsigned stalls;
};

static struct patch *patch_under(struct thread *thread)
{
	return trampoline_at(thread->slab->engine, thread_position(thread).pc);
}

static bool is_in_resident(struct thread *thread)
{
	return slab_has_stack(thread->slab, thread_position(thread).sp) && !patch_under(thread) &&
	       !thread->slab->is_wrecked;
}

static bool is_in_engine(struct thread *thread)
{
	return thread->slab && (patch_under(thread) || is_in_resident(thread));
}

/* The same, for a thread that has just stopped. */
static bool has_stopped_in_engine(struct thread *thread)
{
	if (thread->slab)
		trampoline_ferry(thread->slab->engine, thread);
	return is_in_engine(thread);
}

static void mask_signals(struct escort *escort)
{
	if (!escort->is_masked && thread_get_signal_mask(escort->thread, &escort->own_mask)) {
		thread_set_signal_mask(escort->thread, escort->own_mask | ~signal_fault_bits());
		escort->is_masked = true;
	}
}

static void unmask_signals(struct escort *escort)
{
	if (escort->is_masked)
		thread_set_signal_mask(escort->thread, escort->own_mask);
	escort->is_masked = false;
}

/* Deals with a fault in the engine's code. True if it is the program's own, and it is out. */
static bool on_fault(struct thread *thread, const siginfo_t *info)
{
	const struct jump_landmarks *resident = &thread->slab->engine->residence.at;

	if (patch_under(thread))
		return hand_over_fault(thread, patch_under(thread), info);
	if (range_contains(resident->load, thread_position(thread).pc) && info->si_signo != SIGTRAP)
		thread_set_pc(thread, resident->load_failed);
	else
		hand_over_crash(thread);
	return false;
}

/* A fault of the program's own needs no remembering: it comes again when the thread goes on. */
static void on_signal_meanwhile(struct escort *escort, int request)
{
	struct thread *thread = escort->thread;
	siginfo_t info;

	if (!thread_get_signal_info(thread, &info))
		return;
	escort->signal_stop = thread->stop_count;
	addressee_receive(thread, &info);
	if (!signal_is_fault(&info))
		vector_push(&escort->to_resend, info);
	else if (!(info.si_signo == SIGTRAP && request == PTRACE_SINGLESTEP) &&
		 is_in_engine(thread))
		on_fault(thread, &info);
}

/* One that merely waits for a CPU or a disk has not stalled. */
static void look_for_stall(struct escort *escort)
{
	pid_t tid = escort->thread->tid;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (now_ns < escort->next_look_ns)
		return;
	escort->next_look_ns = now_ns + PATIENCE_NS;

	uint64_t cpu_time_ns = task_cpu_time_ns(tid);
	if (!escort->first_cpu_time_ns)
		escort->first_cpu_time_ns = cpu_time_ns;
	if (task_stat(tid, STAT_STATE) == 'S' ||
	    cpu_time_ns - escort->first_cpu_time_ns > LONGEST_FIRING_NS) {
		escort->has_stalled = true;
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	}
}

/* False if the thread has been killed. */
static bool run_to_any_stop(struct escort *escort, int request)
{
	struct thread *thread = escort->thread;

	thread_continue(thread, request);
	while (thread->running && !thread->exiting) {
		look_for_stall(escort);
		reports_await_any(thread->tracer);
	}
	if (!reports_await(thread) || report_kind(thread) == REPORT_EXEC)
		return false;
	report_take(thread);
	thread->wants_quiet_stop |= thread->at_quiet_stop;
	return true;
}

/* At its signal stop. The thread runs no instruction, and joins the others after the escort. */
static bool pass_suspension(struct escort *escort)
{
	struct thread *thread = escort->thread;

	thread_get_signal_info(thread, &escort->suspension);
	thread->signal_to_pass = escort->suspension.si_signo;
	ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
	return run_to_any_stop(escort, PTRACE_CONT);
}

/* Runs the thread to its next signal or system call stop, or stall. False if it has been killed. */
static bool advance(struct escort *escort, int request)
{
	struct thread *thread = escort->thread;

	mask_signals(escort);
	while (run_to_any_stop(escort, request)) {
		enum report_kind kind = report_kind(thread);

		if (kind == REPORT_SYSCALL) {
			escort->is_entering_syscall = !escort->is_entering_syscall;
			return true;
		}
		if (kind == REPORT_QUIET && escort->has_stalled)
			return true;
		if (kind != REPORT_SIGNAL)
			continue;
		if (WSTOPSIG(thread->report) != SIGSTOP) {
			on_signal_meanwhile(escort, request);
			return true;
		}
		if (!pass_suspension(escort))
			break;
	}
	return false;
}

static bool go_on_in_trampoline(struct escort *escort)
{
	struct thread *thread = escort->thread;
	uint64_t pc = thread_position(thread).pc;

	if (!advance(escort, PTRACE_SINGLESTEP))
		return false;
	if (escort->has_stalled && thread->at_quiet_stop && thread_position(thread).pc == pc) {
		hand_over_stall(thread, patch_under(thread));
		escort->has_stalled = false;
	}
	return true;
}

/* A load that waits for its page fails. Anywhere else, the thread may have woken just now. */
static void end_stall(struct escort *escort)
{
	const struct jump_landmarks *resident = &escort->engine->residence.at;
	struct thread *thread = escort->thread;

	escort->has_stalled = false;
	if (range_contains(resident->load, thread_position(thread).pc))
		thread_set_pc(thread, resident->load_failed);
	else if (++escort->stalls >= MOST_STALLS)
		hand_over_crash(thread);
}

/* Registers that are set as a system call begins would be taken for its arguments. */
static bool go_on_in_resident(struct escort *escort)
{
	struct thread *thread = escort->thread;
	struct slab *slab = thread->slab;
	bool hands_over = collect_serve(slab) == REQUEST_HAND_OVER;
	bool is_done =
		range_contains(escort->engine->residence.at.done, thread_position(thread).pc);

	if (escort->is_entering_syscall || !(hands_over || is_done)) {
		slab->shared->anchor.is_recalled = true;
		return advance(escort, PTRACE_SYSCALL);
	}
	slab->shared->anchor.is_recalled = false;
	if (hands_over)
		unmask_signals(escort);
	hand_over_finish(thread, hands_over);
	return thread_is_in_hand(thread);
}

static bool needs_quiet_stop(const struct thread *thread)
{
	return thread->wants_quiet_stop || thread->group_stopped ||
	       thread->process->course != COURSE_RUNNING;
}

/* With no reason to go all the way, it only ends a hand-over. False if the thread is killed. */
static bool lead_out(struct escort *escort, bool holds_signal)
{
	struct thread *thread = escort->thread;
	bool is_alive = true;

	slab_refresh(thread->slab);
	while (is_alive && is_in_engine(thread)) {
		if (!holds_signal && !needs_quiet_stop(thread) &&
		    !(is_in_resident(thread) && thread->slab->shared->request == REQUEST_HAND_OVER))
			break;
		if (escort->has_stalled && !escort->is_entering_syscall)
			end_stall(escort);
		else if (patch_under(thread))
			is_alive = go_on_in_trampoline(escort);
		else
			is_alive = go_on_in_resident(escort);
	}
	return is_alive && thread_registers(thread);
}

/* Only a signal stop can deliver a signal. A step that does nothing brings one. */
static bool regain_signal_stop(struct escort *escort)
{
	struct thread *thread = escort->thread;
	uint64_t pc = thread_position(thread).pc;

	while (escort->signal_stop != thread->stop_count) {
		thread_set_pc(thread, escort->engine->residence.at.idle);
		if (!advance(escort, PTRACE_SINGLESTEP))
			return false;
	}
	thread_set_pc(thread, pc);
	return true;
}

static void end_escort(struct escort *escort)
{
	unmask_signals(escort);
	VECTOR_EACH(info, &escort->to_resend)
		addressee_send(escort->thread, info);
	vector_deinit(&escort->to_resend);
	if (escort->suspension.si_signo && thread_is_in_hand(escort->thread))
		providers_observe(escort->thread->tracer,
				  (struct occurrence){ .kind = OCCURRENCE_SIGNAL,
						       .thread = escort->thread,
						       .signal = &escort->suspension });
}

static struct escort begin_escort(struct thread *thread)
{
	return (struct escort){ .thread = thread,
				.engine = thread->slab->engine,
				.next_look_ns = clock_now_ns(CLOCK_MONOTONIC) + PATIENCE_NS };
}

bool jump_on_signal(struct thread *thread, siginfo_t *info)
{
	if (!has_stopped_in_engine(thread))
		return false;

	struct escort escort = begin_escort(thread);
	uint64_t pc = thread_position(thread).pc;
	bool delivers = false;

	escort.signal_stop = thread->stop_count;
	if (signal_is_fault(info)) {
		delivers = on_fault(thread, info);
		if ((uintptr_t)info->si_addr == pc)
			info->si_addr = (void *)(uintptr_t)thread_position(thread).pc;
	} else if (signal_suspends(thread, info->si_signo)) {
		if (pass_suspension(&escort))
			lead_out(&escort, true);
		end_escort(&escort);
	} else {
		delivers = lead_out(&escort, true) && regain_signal_stop(&escort);
		end_escort(&escort);
	}
	if (delivers)
		signals_deliver(thread, info->si_signo, info);
	return true;
}

bool jump_on_quiet_stop(struct thread *thread)
{
	if (!engine_is_installed(thread->process->space->engine))
		withdraw_anchor(thread); /* it was in vfork when the engine withdrew */
	if (!has_stopped_in_engine(thread))
		return false;

	struct escort escort = begin_escort(thread);
	bool is_alive = lead_out(&escort, false);

	end_escort(&escort);
	if (is_alive && thread->at_quiet_stop && needs_quiet_stop(thread))
		return false;
	thread->wants_quiet_stop = needs_quiet_stop(thread);
	return true;
}

/* Any stop satisfies an interrupt, so one that was meant for a hand-over is asked for again. */
bool jump_on_syscall_stop(struct thread *thread, uint64_t sp)
{
	if (!thread->slab || !slab_has_stack(thread->slab, sp))
		return false;
	if (collect_serve(thread->slab) == REQUEST_HAND_OVER)
		ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
	return true;
}
