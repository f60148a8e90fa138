#include "tracer/task/wakeup.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/thread.h"
#include "tracer/task/virtual_signals.h"

/* Gives the pc for a wakeup, or 0 if the thread is in no call. */
static uint64_t find_call(struct thread *thread, struct syscall_request *call)
{
	int signal = thread->resume.signal;
	bool is_ignoring = signal && !virtual_has_wrapper(thread->process, signal);
	bool is_in_call = thread->call.phase == CALL_RUNNING ||
			  (thread->call.phase == CALL_INTERRUPTED && !thread_is_running(thread) &&
			   (thread->status.stop.kind == STOP_SYSCALL || is_ignoring));

	if (thread_is_running(thread) && !thread->entries_are_seen)
		return task_sleeping_call(thread->tid, call);
	*call = thread->call.request;
	return is_in_call && !thread->call.displacement ? WAKEUP_ANY_PC : 0;
}

static bool would_take_wakeup(struct thread *thread, const struct syscall_request *call)
{
	uint64_t awaited;

	return call->number == SYS_rt_sigtimedwait &&
	       (!thread->memory.read(thread, call->arguments[0], &awaited, sizeof awaited) ||
		awaited & signal_bit(WAKE_SIGNAL));
}

void wakeup_send_if_unrestartable(struct thread *thread)
{
	struct process *process = thread->process;
	struct syscall_request call;
	struct task_status status;

	if (!virtual_has_wrapper(process, WAKE_SIGNAL) || thread->signals.has_wakeup ||
	    thread->status.is_group_stopped)
		return;

	uint64_t pc = find_call(thread, &call);
	if (!pc || timeout_fragility(call.number) != ALWAYS_FAILS ||
	    would_take_wakeup(thread, &call) || !procfs_status(thread->tid, &status) ||
	    status.blocked_signals & signal_bit(WAKE_SIGNAL))
		return;

	union wakeup wakeup = { .signal = WAKE_SIGNAL,
				.code = SI_QUEUE,
				.magic = WAKEUP_MAGIC,
				.syscall_number = (int32_t)call.number,
				.first_argument = call.arguments[0],
				.pc = pc };
	thread->signals.has_wakeup = syscall(SYS_rt_tgsigqueueinfo, process->pid, thread->tid,
					     WAKE_SIGNAL, &wakeup) == 0;
}

bool wakeup_is_pending(const struct thread *thread)
{
	uint64_t mask;

	return thread->signals.has_wakeup && !thread->signals.delivery.signal &&
	       thread_get_signal_mask(thread, &mask) && !(mask & signal_bit(WAKE_SIGNAL)) &&
	       ptrace_signal_is_queued(thread->tid, WAKE_SIGNAL);
}

bool wakeup_take_back(struct thread *thread, const siginfo_t *info)
{
	if (!thread->signals.has_wakeup || !signal_is_wakeup(info))
		return false;
	thread->signals.has_wakeup = false;
	thread->resume.wants_interrupt_stop = true;
	restart_interrupted_call(thread);
	return true;
}

/* If what comes out is libc's own signal, it is sent again. */
void wakeup_withdraw(struct thread *thread)
{
	struct {
		uint64_t signals;
		struct timespec no_time;
		siginfo_t info;
	} call = { .signals = signal_bit(WAKE_SIGNAL) };
	uint64_t address = inferior_argument_address(thread, sizeof call);
	struct syscall_request request = { SYS_rt_sigtimedwait,
					   { address, address + offsetof(__typeof__(call), info),
					     address + offsetof(__typeof__(call), no_time),
					     sizeof call.signals } };
	int64_t result;

	for (int tries = 0; tries < 2 && thread->signals.has_wakeup &&
			    thread->memory.write(thread, address, &call, sizeof call) &&
			    inferior_syscall(thread, &request, &result) && result == WAKE_SIGNAL &&
			    thread->memory.read(thread, address, &call, sizeof call);
	     tries++) {
		thread->signals.has_wakeup = !signal_is_wakeup(&call.info);
		if (thread->signals.has_wakeup)
			routing_send(thread, &call.info);
	}
	thread->signals.has_wakeup = false;
}
