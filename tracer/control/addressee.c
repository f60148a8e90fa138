/*
 * POSIX lets any thread take a signal that is sent to the process. Linux gives it to the first
 * thread unless that blocks it, or for SIGCHLD to the one that made the child, and programs count
 * on it: main() sleeps in pause() while the others work.
 *
 * Tracing upsets that in two ways. The kernel passes over a thread that we have stopped. And every
 * thread that we resume looks for signals, so one that comes back from a probe takes the signal
 * before the sleeper is awake. So we stop the addressee, send it the signal in our own name, and
 * put the true siginfo back when it arrives there.
 */
#include "tracer/control/addressee.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/control/process.h"
#include "tracer/control/reports.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/procfs.h"

/* Those of timers and of sigqueue() do not show whether they were meant for one thread. */
static bool is_for_process(const siginfo_t *info)
{
	switch (info->si_signo) {
	case SIGPIPE: /* the kernel sends these two to the writer, in the guise of a kill() */
	case SIGXFSZ:
	case SIGTRAP: /* it could merge with that of a trap */
		return false;
	case SIGALRM:
	case SIGCHLD:
	case SIGHUP:
	case SIGINT:
	case SIGQUIT:
	case SIGTSTP:
	case SIGWINCH:
		return info->si_code >= SI_USER;
	default:
		return info->si_code == SI_USER;
	}
}

/* NULL if it cannot be told. */
static struct thread *addressee_of(const struct process *process, const siginfo_t *info)
{
	struct thread *parent = NULL;

	if (info->si_signo == SIGCHLD && info->si_code != SI_USER) {
		VECTOR_EACH(thread, &process->threads) {
			if ((*thread)->has_forked && parent)
				return NULL;
			if ((*thread)->has_forked)
				parent = *thread;
		}
	}
	return parent ? parent : map_get(&process->tracer->threads, process->pid);
}

/* /proc shows the mask that a call such as ppoll() sets for a while, where ptrace does not. */
static bool would_handle(const struct thread *thread, int signal)
{
	struct task_status status;

	return !thread->exiting && !thread->in_vfork && !thread->group_stopped &&
	       procfs_status(thread->tid, &status) && status.state != 'D' &&
	       (status.caught_signals & ~status.blocked_signals & signal_bit(signal));
}

/* From the entry of these calls it would come too late, and then wait for that thread alone. */
static bool is_about_to_refuse(struct thread *thread)
{
	struct syscall_request call;

	if (!thread_registers(thread) || !syscall_just_ran(&thread->registers, &thread->code))
		return false;
	syscall_in_progress(&thread->registers, &call);

	bool is_yet_to_run =
		report_kind(thread) == REPORT_FILTER ||
		(report_kind(thread) != REPORT_QUIET && thread->call.phase == CALL_NONE);
	return is_yet_to_run && (call.number == SYS_rt_sigprocmask || call.number == SYS_exit);
}

bool addressee_send(struct thread *thread, const siginfo_t *info)
{
	if (tgkill(thread->process->pid, thread->tid, info->si_signo) < 0)
		return false;

	/* Only real-time signals queue up. */
	VECTOR_EACH(earlier, &thread->forwarded)
		if (earlier->si_signo == info->si_signo && info->si_signo < __SIGRTMIN)
			return true;
	vector_push(&thread->forwarded, *info);
	return true;
}

bool addressee_forward(struct thread *thread, const siginfo_t *info)
{
	struct process *process = thread->process;
	struct thread *addressee = is_for_process(info) ? addressee_of(process, info) : NULL;

	if (!addressee || addressee == thread || process->course != COURSE_RUNNING ||
	    !would_handle(addressee, info->si_signo))
		return false;

	thread_interrupt(addressee);
	return reports_await(addressee) && would_handle(addressee, info->si_signo) &&
	       !is_about_to_refuse(addressee) && addressee_send(addressee, info);
}

/* In another PID namespace, we have no ID. */
static bool is_from_tracer(const siginfo_t *info)
{
	return info->si_code == SI_TKILL && (info->si_pid == getpid() || info->si_pid == 0);
}

void addressee_receive(struct thread *thread, siginfo_t *info)
{
	for (size_t i = 0; i < thread->forwarded.count; i++) {
		const siginfo_t *original = &thread->forwarded.items[i];

		if (original->si_signo != info->si_signo)
			continue;
		if (is_from_tracer(info)) {
			*info = *original;
			ptrace(PTRACE_SETSIGINFO, thread->tid, 0, info);
		} else if (info->si_signo >= __SIGRTMIN) {
			return;
		}
		vector_remove(&thread->forwarded, i); /* if it was not ours, ours merged with it */
		return;
	}
}
