/*
 * Stepping out: what happens to a thread that stops in a trampoline or in the agent.
 *
 * A signal handler must see the program's own pc and stack, and must not start a firing in the
 * middle of another. Samples, detaching and patching want the same. So such a thread is first taken
 * on to the program's code, with all signals but faults blocked:
 *
 *	in a trampoline   by single steps, of which there are few;
 *	in the agent      at full speed, to a system call that it makes at its end when asked to.
 *	                  The registers that it saved then put the thread just after its call-out.
 *
 * A signal that was being delivered is held meanwhile, and takes the place of the last step's. One
 * that suspends the process has no handler to wait for, and is passed on at once.
 *
 * No other thread's wait events are handled meanwhile, so stepping out must end. It stalls if the
 * thread waits for a page that another is to supply (userfaultfd), or runs in circles because its
 * thread buffer is damaged.
 */
#include <sys/ptrace.h>

#include "tracer/engine/jump/bail_out.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/state.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/space/space.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/signals.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/wait.h"

enum { PATIENCE_NS = 250 * NS_PER_MS, LONGEST_FIRING_NS = NS_PER_SECOND, MOST_STALLS = 4 };

struct step_out {
	struct thread *thread;
	struct jump_engine *engine;
	VECTOR(siginfo_t) to_resend; /* signals such as SIGSEGV that somebody sent meanwhile */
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
	return trampoline_at(engine_thread(thread)->buffer->engine, thread_position(thread).pc);
}

static bool is_in_agent(struct thread *thread)
{
	const struct thread_buffer *buffer = engine_thread(thread)->buffer;

	return thread_buffer_has_stack(buffer, thread_position(thread).sp) &&
	       !patch_under(thread) && !buffer->is_wrecked;
}

bool jump_is_in_engine(struct thread *thread)
{
	return engine_thread(thread)->buffer && (patch_under(thread) || is_in_agent(thread));
}

/* The same, for a thread that has just stopped. */
static bool has_stopped_in_engine(struct thread *thread)
{
	if (engine_thread(thread)->buffer)
		trampoline_enter_from_island(engine_thread(thread)->buffer->engine, thread);
	return jump_is_in_engine(thread);
}

/* Deals with a fault in the engine's code. True if it is the program's own, and it is out. */
static bool on_fault(struct thread *thread, const siginfo_t *info)
{
	const struct jump_landmarks *agent = &engine_thread(thread)->buffer->engine->agent.at;

	if (patch_under(thread))
		return bail_out_fault(thread, patch_under(thread), info);
	if (range_contains(agent->load, thread_position(thread).pc) && info->si_signo != SIGTRAP)
		thread_set_pc(thread, agent->load_failed);
	else
		bail_out_crash(thread);
	return false;
}

/* A fault of the program's own needs no remembering: it comes again when the thread goes on. */
static void on_signal_meanwhile(struct step_out *step_out, int request)
{
	struct thread *thread = step_out->thread;
	siginfo_t info;

	if (!thread_get_signal_info(thread, &info))
		return;
	step_out->signal_stop = thread->status.stop_count;
	routing_receive(thread, &info);
	if (!signal_is_fault(&info))
		vector_push(&step_out->to_resend, info);
	else if (!(info.si_signo == SIGTRAP && request == PTRACE_SINGLESTEP) &&
		 jump_is_in_engine(thread))
		on_fault(thread, &info);
}

/* A thread that merely waits for a CPU or a disk has not stalled. One that has is made to stop. */
static bool look_for_stall(struct thread *thread, void *context)
{
	struct step_out *step_out = context;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (now_ns < step_out->next_look_ns)
		return false;
	step_out->next_look_ns = now_ns + PATIENCE_NS;

	uint64_t cpu_time_ns = task_cpu_time_ns(thread->tid);
	if (!step_out->first_cpu_time_ns)
		step_out->first_cpu_time_ns = cpu_time_ns;
	if (task_stat(thread->tid, STAT_STATE) == 'S' ||
	    cpu_time_ns - step_out->first_cpu_time_ns > LONGEST_FIRING_NS) {
		step_out->has_stalled = true;
		ptrace_interrupt(thread->tid);
	}
	return false;
}

/* False if the thread has been killed. */
static bool run_to_any_stop(struct step_out *step_out, int request)
{
	struct thread *thread = step_out->thread;

	thread_continue(thread, request);
	wait_for_thread(thread, look_for_stall, step_out);
	if (!wait_for_stop(thread) || thread->status.stop.kind == STOP_EXEC)
		return false;
	status_on_turn(&thread->status);
	thread->resume.wants_interrupt_stop |= thread_is_at_interrupt_stop(thread);
	return true;
}

/*
 * Delivers a stop signal. The thread runs no instruction, and joins the group-stop once it is out.
 */
static bool pass_suspension(struct step_out *step_out)
{
	struct thread *thread = step_out->thread;

	thread_get_signal_info(thread, &step_out->suspension);
	thread->resume.signal = step_out->suspension.si_signo;
	ptrace_interrupt(thread->tid);
	return run_to_any_stop(step_out, PTRACE_CONT);
}

/* Runs the thread to its next signal or system call stop, or stall. False if it has been killed. */
static bool advance(struct step_out *step_out, int request)
{
	struct thread *thread = step_out->thread;

	thread_hold_signals(thread, ~signal_fault_bits());
	while (run_to_any_stop(step_out, request)) {
		enum stop_kind kind = thread->status.stop.kind;

		if (kind == STOP_SYSCALL) {
			step_out->is_entering_syscall = !step_out->is_entering_syscall;
			return true;
		}
		if (kind == STOP_INTERRUPT && step_out->has_stalled)
			return true;
		if (kind != STOP_SIGNAL)
			continue;
		if (thread->status.stop.signal != SIGSTOP) {
			on_signal_meanwhile(step_out, request);
			return true;
		}
		if (!pass_suspension(step_out))
			break;
	}
	return false;
}

static bool go_on_in_trampoline(struct step_out *step_out)
{
	struct thread *thread = step_out->thread;
	uint64_t pc = thread_position(thread).pc;

	if (!advance(step_out, PTRACE_SINGLESTEP))
		return false;
	if (step_out->has_stalled && thread_is_at_interrupt_stop(thread) &&
	    thread_position(thread).pc == pc) {
		bail_out_stall(thread, patch_under(thread));
		step_out->has_stalled = false;
	}
	return true;
}

/* A load that waits for its page fails. Anywhere else, the thread may have woken just now. */
static void end_stall(struct step_out *step_out)
{
	const struct jump_landmarks *agent = &step_out->engine->agent.at;
	struct thread *thread = step_out->thread;

	step_out->has_stalled = false;
	if (range_contains(agent->load, thread_position(thread).pc))
		thread_set_pc(thread, agent->load_failed);
	else if (++step_out->stalls >= MOST_STALLS)
		bail_out_crash(thread);
}

/* Registers that are set as a system call begins would be taken for its arguments. */
static bool go_on_in_agent(struct step_out *step_out)
{
	struct thread *thread = step_out->thread;
	struct thread_buffer *buffer = engine_thread(thread)->buffer;
	const struct jump_landmarks *agent = &step_out->engine->agent.at;
	bool bails_out = collect_serve(buffer) == REQUEST_BAIL_OUT;
	bool is_done = range_contains(agent->done, thread_position(thread).pc);

	/* A shortcut that has already looked for a recall is made to look again. */
	if (range_contains(agent->shortcut_leaves, thread_position(thread).pc))
		thread_set_pc(thread, agent->shortcut_done);
	if (step_out->is_entering_syscall || !(bails_out || is_done)) {
		buffer->shared->anchor.is_recalled = true;
		globals_cut_sleep_short(step_out->engine->engines);
		return advance(step_out, PTRACE_SYSCALL);
	}
	buffer->shared->anchor.is_recalled = false;
	if (bails_out)
		thread_release_signals(thread);
	bail_out_finish(thread, bails_out);
	return thread_is_stopped(thread);
}

static bool needs_interrupt_stop(const struct thread *thread)
{
	return thread->resume.wants_interrupt_stop || thread->status.is_group_stopped ||
	       thread->process->state != PROCESS_RUNNING;
}

/*
 * Runs the thread out of our code; or only to the end of a bail-out, if no signal or interrupt stop
 * is waiting for that. False if the thread is killed.
 */
static bool run_out(struct step_out *step_out, bool holds_signal)
{
	struct thread *thread = step_out->thread;
	bool is_alive = true;

	thread_buffer_refresh(engine_thread(thread)->buffer);
	while (is_alive && jump_is_in_engine(thread)) {
		if (!holds_signal && !needs_interrupt_stop(thread) &&
		    !(is_in_agent(thread) &&
		      engine_thread(thread)->buffer->shared->request == REQUEST_BAIL_OUT))
			break;
		if (step_out->has_stalled && !step_out->is_entering_syscall)
			end_stall(step_out);
		else if (patch_under(thread))
			is_alive = go_on_in_trampoline(step_out);
		else
			is_alive = go_on_in_agent(step_out);
	}
	return is_alive && thread_registers(thread);
}

/* Only a signal stop can deliver a signal. A step that does nothing brings one. */
static bool regain_signal_stop(struct step_out *step_out)
{
	struct thread *thread = step_out->thread;
	const struct registers own = thread->registers;
	uint64_t idle = step_out->engine->agent.at.idle, mask;

	if (step_out->signal_stop == thread->status.stop_count)
		return true;

	/*
	 * A guarded thread is stepped at the rescue's entry instead of in the agent's idle loop,
	 * where it would spin for ever if the tracer died.
	 */
	if (thread->process->is_guarded && sigtrap_own_mask(thread, &mask)) {
		thread_prepare_checkpoint(thread, mask);
		idle = thread->process->vm->rescue.header.rollback.start;
	}
	while (step_out->signal_stop != thread->status.stop_count) {
		thread_set_pc(thread, idle);
		if (!advance(step_out, PTRACE_SINGLESTEP))
			return false;
	}
	if (thread_edit_registers(thread))
		thread->registers = own;
	thread_clear_checkpoint(thread);
	return true;
}

static void end_step_out(struct step_out *step_out)
{
	thread_release_signals(step_out->thread);
	VECTOR_EACH(info, &step_out->to_resend)
		routing_send(step_out->thread, info);
	vector_deinit(&step_out->to_resend);
	syscall_probes_take_over(step_out->thread);
	if (step_out->suspension.si_signo && thread_is_stopped(step_out->thread))
		tasks_announce((struct occurrence){ .kind = OCCURRENCE_SIGNAL,
						    .thread = step_out->thread,
						    .signal = &step_out->suspension });
}

static struct step_out begin_step_out(struct thread *thread)
{
	return (struct step_out){ .thread = thread,
				  .engine = engine_thread(thread)->buffer->engine,
				  .next_look_ns = clock_now_ns(CLOCK_MONOTONIC) + PATIENCE_NS };
}

bool jump_on_signal(struct thread *thread, siginfo_t *info)
{
	if (!has_stopped_in_engine(thread))
		return false;

	struct step_out step_out = begin_step_out(thread);
	uint64_t pc = thread_position(thread).pc;
	bool delivers = false;

	step_out.signal_stop = thread->status.stop_count;
	if (signal_is_fault(info)) {
		delivers = on_fault(thread, info);
		if ((uintptr_t)info->si_addr == pc)
			info->si_addr = (void *)(uintptr_t)thread_position(thread).pc;
	} else if (signal_suspends(thread, info->si_signo)) {
		if (pass_suspension(&step_out))
			run_out(&step_out, true);
		end_step_out(&step_out);
	} else {
		thread_hold_delivery(thread, info);
		delivers = run_out(&step_out, true) && regain_signal_stop(&step_out);
		end_step_out(&step_out);
	}
	if (delivers)
		signals_deliver(thread, info->si_signo, info);
	return true;
}

bool jump_on_interrupt_stop(struct thread *thread)
{
	/* It may have been in vfork when the engine withdrew. */
	if (!jump_is_installed(jump_engine_of(thread_space(thread))))
		settings_replay(thread, CHANGE_ANCHOR);
	if (!has_stopped_in_engine(thread))
		return false;

	struct step_out step_out = begin_step_out(thread);
	bool is_alive = run_out(&step_out, false);

	end_step_out(&step_out);
	if (is_alive && thread_is_at_interrupt_stop(thread) && needs_interrupt_stop(thread))
		return false;
	thread->resume.wants_interrupt_stop = needs_interrupt_stop(thread);
	return true;
}

/* Any stop satisfies an interrupt, so one that was meant for a bail-out is asked for again. */
bool jump_on_syscall_stop(struct thread *thread, uint64_t sp)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;

	if (!buffer || !thread_buffer_has_stack(buffer, sp))
		return false;
	if (collect_serve(buffer) == REQUEST_BAIL_OUT)
		ptrace_interrupt(thread->tid);
	return true;
}
