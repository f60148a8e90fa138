/*
 * POSIX lets any thread take a signal that is sent to the process. Linux gives it to the first
 * thread unless that blocks it, or for SIGCHLD to the one that made the child, and programs count
 * on it: main() sleeps in pause() while the others work.
 *
 * Tracing upsets that in two ways. The kernel passes over a thread that we have stopped. And every
 * thread that we resume looks for signals, so one that comes back from a probe takes the signal
 * before the sleeper is awake. So we stop the thread that should have it, send it the signal in our
 * own name, and put the true siginfo back when it arrives there.
 */
#include "tracer/task/signal_routing.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/task/process.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/wait.h"

/* /proc lists each timer from "ID: 3" to "notify: signal/pid.1234", or "tid" for one thread. */
static bool timer_is_for_process(const struct process *process, int id)
{
	AUTO_BUFFER struct buffer timers = { 0 };
	AUTO_FREE char *heading = xasprintf("\nID: %d\n", id);

	buffer_append_char(&timers, '\n');
	procfs_read(process->pid, "timers", &timers);

	const char *entry = strstr(buffer_text(&timers), heading);
	return entry && text_starts_with(procfs_field(entry, "notify"), "signal/pid");
}

/* sigqueue() and pthread_sigqueue() leave the same traces, but the second stays in its process. */
static bool is_from_other_process(const struct process *process, const siginfo_t *info)
{
	return info->si_pid > 0 && procfs_translate_id(process->pid, info->si_pid) != process->pid;
}

bool routing_is_for_process(const struct process *process, const siginfo_t *info)
{
	if (info->si_signo == SIGTRAP) /* it could merge with that of a trap */
		return false;
	if (info->si_code == SI_TIMER)
		return timer_is_for_process(process, info->si_timerid);
	if (info->si_code == SI_QUEUE)
		return is_from_other_process(process, info);

	switch (info->si_signo) {
	case SIGPIPE: /* the kernel sends these two to the writer, in the guise of a kill() */
	case SIGXFSZ:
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
		return info->si_code == SI_USER || info->si_code == SI_MESGQ;
	}
}

/* Those that have been waited for are forgotten whenever the list would have to grow. */
void routing_note_child(struct thread *parent, pid_t child)
{
	bool is_full = parent->signals.children.count == parent->signals.children.capacity;

	for (size_t i = parent->signals.children.count; is_full && i-- > 0;)
		if (kill(parent->signals.children.items[i], 0) < 0 && errno == ESRCH)
			vector_remove(&parent->signals.children, i);
	vector_push(&parent->signals.children, child);
}

/*
 * NULL if the child was made before the attach and the kernel lists no children, or its maker is
 * gone.
 */
static struct thread *maker_of(const struct process *process, pid_t child)
{
	AUTO_FREE char *word = xasprintf("%d", child);

	VECTOR_EACH(thread, &process->threads)
		VECTOR_EACH(each, &(*thread)->signals.children)
			if (*each == child)
				return *thread;
	VECTOR_EACH(thread, &process->threads) {
		AUTO_FREE char *name = xasprintf("task/%d/children", (*thread)->tid);
		AUTO_BUFFER struct buffer children = { 0 };

		if (!procfs_read(process->pid, name, &children))
			break;
		if (text_has_word(buffer_text(&children), word))
			return *thread;
	}
	return NULL;
}

static struct thread *recipient_of(const struct process *process, const siginfo_t *info)
{
	struct thread *maker = NULL;

	if (info->si_signo == SIGCHLD && info->si_code > SI_USER)
		maker = maker_of(process, procfs_translate_id(process->pid, info->si_pid));
	return maker ? maker : map_get(&process->tasks->threads, process->pid);
}

/* /proc shows the mask that a call such as ppoll() sets for a while, where ptrace does not. */
static bool would_handle(const struct thread *thread, int signal)
{
	struct task_status status;

	return !thread_is_exiting(thread) && !thread_is_blocked(thread) &&
	       !thread->status.is_group_stopped && procfs_status(thread->tid, &status) &&
	       status.state != 'D' &&
	       (status.caught_signals & ~status.blocked_signals & signal_bit(signal));
}

/*
 * Whether the thread is entering rt_sigprocmask() or exit(). A signal that is sent to it now would
 * come after it has blocked the signal or ended, and no other thread could take it.
 */
static bool is_about_to_refuse(struct thread *thread)
{
	struct syscall_request call;

	if (!thread_registers(thread) || !syscall_just_ran(&thread->registers, &thread->code))
		return false;
	syscall_in_progress(&thread->registers, &call);

	bool is_yet_to_run =
		thread->status.stop.kind == STOP_SECCOMP ||
		(thread->status.stop.kind != STOP_INTERRUPT && thread->call.phase == CALL_NONE);
	return is_yet_to_run && (call.number == SYS_rt_sigprocmask || call.number == SYS_exit);
}

bool routing_send(struct thread *thread, const siginfo_t *info)
{
	/* The kernel lets anyone send these as they are, so they stay right even after a detach. */
	if (info->si_code < 0 && info->si_code != SI_TKILL)
		return syscall(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid,
			       info->si_signo, info) == 0;
	if (tgkill(thread->process->pid, thread->tid, info->si_signo) < 0)
		return false;

	/* Only real-time signals queue up. */
	VECTOR_EACH(earlier, &thread->signals.forwarded)
		if (earlier->si_signo == info->si_signo && info->si_signo < __SIGRTMIN)
			return true;
	vector_push(&thread->signals.forwarded, *info);
	return true;
}

bool routing_pass_on(struct thread *thread, struct thread *recipient, const siginfo_t *info)
{
	thread_begin_forwarding(thread, info->si_signo, recipient);
	if (!routing_send(recipient, info))
		return false;
	wait_cancel_signal(thread);
	return true;
}

bool routing_forward(struct thread *thread, const siginfo_t *info)
{
	struct process *process = thread->process;

	if (process->threads.count < 2 || !routing_is_for_process(process, info))
		return false;

	struct thread *recipient = recipient_of(process, info);
	if (!recipient || recipient == thread || process->state != PROCESS_RUNNING ||
	    !would_handle(recipient, info->si_signo))
		return false;

	thread_interrupt(recipient);
	return wait_for_stop(recipient) && would_handle(recipient, info->si_signo) &&
	       !is_about_to_refuse(recipient) && routing_pass_on(thread, recipient, info);
}

/* In another PID namespace, we have no ID. */
static bool is_from_tracer(const siginfo_t *info)
{
	return info->si_code == SI_TKILL && (info->si_pid == getpid() || info->si_pid == 0);
}

void routing_receive(struct thread *thread, siginfo_t *info)
{
	for (size_t i = 0; i < thread->signals.forwarded.count; i++) {
		const siginfo_t *original = &thread->signals.forwarded.items[i];

		if (original->si_signo != info->si_signo)
			continue;
		if (is_from_tracer(info)) {
			*info = *original;
			ptrace_set_signal_info(thread->tid, info);
		} else if (info->si_signo >= __SIGRTMIN) {
			return;
		}
		vector_remove(&thread->signals.forwarded,
			      i); /* if it was not ours, ours merged with it */
		return;
	}
}
