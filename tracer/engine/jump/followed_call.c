/*
 * The agent sees a system call through only if its thread does not stop meanwhile. At any stop, as
 * for a signal, the tracer takes the call over, and all goes on as if it had seen the entry:
 *
 *	before the instruction   the entry probe has fired early, and is not to fire again
 *	after it                 the call has ended or been cut short, as at an exit stop
 *
 *	The call is             Shown by                            Its probes fire
 *	the agent's             followed_call.end_pc                in the two call-outs
 *	the tracer's            call.watched, and stops_at_calls    at the entry and exit stops
 *	taken over early        those, and an early_entry           the return only, at the exit
 *	taken over late         call.phase                          the return only, at its end
 *
 * Apart from all that, a struct unrestartable_sleep tells the rescue of the call until it has
 * ended.
 */
#include "tracer/engine/jump/internal.h"
#include "tracer/probe/calls.h"
#include "tracer/probe/hit.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

static struct followed_call *followed_call_of(const struct thread *thread)
{
	const struct thread_buffer *buffer = engine_thread(thread)->buffer;

	return buffer && buffer->shared->call.end_pc ? &buffer->shared->call : NULL;
}

/*
 * The agent spares itself the clock. A timeout counts from when we first see its call past the
 * entry probe, and so never ends early.
 */
void syscall_probes_look_at_call(struct thread_buffer *buffer)
{
	uint64_t serial = READ_ONCE(buffer->shared->call.serial);

	if (serial != buffer->seen_call && READ_ONCE(buffer->shared->call.end_pc)) {
		buffer->seen_call = serial;
		buffer->seen_call_ns = clock_now_ns(CLOCK_MONOTONIC);
	}
}

static void await_entry(struct thread *thread, long number)
{
	if (thread->tasks->traces_syscalls &&
	    !call_log_retract_entry(engine_thread(thread)->buffer))
		calls_note_early_entry(thread, number);
	thread->call.watched = true;
}

/* The kernel has kept the arguments. A thread that has run on since has lost the call's number. */
static void adopt(struct thread *thread, struct followed_call *call)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;
	struct syscall_request request;

	call->end_pc = 0;
	call_log_confirm_entry(buffer);
	syscall_about_to_run(&thread->registers, &request);
	request.number = (long)call->number;
	syscalls_adopt_running_call(thread, &request,
				    call->serial == buffer->seen_call ? buffer->seen_call_ns : 0);
}

static bool is_in_call(struct thread *thread)
{
	return syscall_just_ran(&thread->registers, &thread->code);
}

/*
 * Handles the exit of a call. Its number is put back into the registers only if it has to be
 * restarted: the thread may be moved, and must then not seem to stand in a call.
 */
static void pass_exit(struct thread *thread)
{
	bool was_in_call = is_in_call(thread);
	long number = thread->call.request.number;

	syscalls_on_exit(thread, (int64_t)call_result(&thread->registers));
	if (thread->call.phase == CALL_INTERRUPTED && !was_in_call && thread_edit_registers(thread))
		jump_set_syscall_number(&thread->registers, number);
}

void syscall_probes_take_over(struct thread *thread)
{
	struct followed_call *call = followed_call_of(thread);

	if (!call || !thread_is_stopped(thread) || !thread_registers(thread) ||
	    jump_is_in_engine(thread))
		return;

	uint64_t pc = thread_position(thread).pc;
	bool is_at_entry_stop = thread->status.stop.kind == STOP_SYSCALL && is_in_call(thread);

	if (is_at_entry_stop || pc + arch.syscall_size == call->end_pc) {
		call->end_pc = 0;
		await_entry(thread, (long)call->number);
	} else if (pc == call->end_pc) {
		/* What stopped the thread may have cut the call short, and is pending no more. */
		thread->resume.wants_interrupt_stop |= thread->status.stop.kind != STOP_SYSCALL;
		adopt(thread, call);
		pass_exit(thread);
	}
}

void syscall_probes_finish_entry(struct hit *hit, const struct syscall_request *request)
{
	struct thread *thread = hit->thread;

	thread_set_pc(thread, hit->site->address + arch.syscall_size);
	probe_thread(thread)->call.resumption = hit->resumption;
	tasks_announce((struct occurrence){ OCCURRENCE_SYSCALL_ENTRY, thread, .syscall = request });
	probe_thread(thread)->call.resumption = NULL;
	thread_set_pc(thread, hit->site->address);
	await_entry(thread, request->number);
}

void syscall_probes_finish_call(struct hit *hit)
{
	struct thread *thread = hit->thread;
	struct followed_call *call = followed_call_of(thread);

	if (!call || call->end_pc != hit->site->address)
		return;
	adopt(thread, call);
	if (hit->resumption) {
		probe_thread(thread)->call.resumption = hit->resumption;
		syscalls_end_call(thread, (int64_t)call_result(&thread->registers));
		probe_thread(thread)->call.resumption = NULL;
		return;
	}
	pass_exit(thread);
	hit->stay = thread->call.phase == CALL_INTERRUPTED;
	if (hit->stay)
		restart_interrupted_call(thread);
}

void syscall_probes_note_exit(struct thread *thread)
{
	if (engine_thread(thread)->buffer)
		engine_thread(thread)->buffer->shared->sleep.pc = 0;
}
