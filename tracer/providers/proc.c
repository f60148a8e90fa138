/*
 * The proc provider: the lives of processes and threads, and their signals.
 *
 * ptrace reports forks, exits and signal handlers at no cost. An attempt at exec and the sending of
 * a signal show only as system calls, so those probes make threads stop at every call.
 *
 * The value behind a psinfo_t * is a pid, and that behind an lwpsinfo_t * a thread ID.
 */
#include <limits.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum proc_event {
	CREATE,
	START,
	EXEC,
	EXEC_SUCCESS,
	EXEC_FAILURE,
	EXIT,
	LWP_CREATE,
	LWP_START,
	LWP_EXIT,
	SIGNAL_SEND,
	SIGNAL_DISCARD,
	SIGNAL_HANDLE,
	SIGNAL_CLEAR,
	FIRST_EXTENSION, /* DTrace lacks those from here on, so a glob does not match them */
	SIGNAL_RECEIVE = FIRST_EXTENSION,
	LWP_STOP,
	EVENT_COUNT,
};

static const struct proc_probe {
	const char *name;
	bool needs_syscalls;
	struct probe_argument arguments[3];
} definitions[EVENT_COUNT] = {
	[CREATE] = { "create", false, { { "child", "psinfo_t *" } } },
	[START] = { .name = "start" },
	[EXEC] = { "exec", true, { { "path", "string" } } },
	[EXEC_SUCCESS] = { .name = "exec-success" },
	[EXEC_FAILURE] = { "exec-failure", true, { { "error", "int" } } },
	[EXIT] = { "exit", false, { { "reason", "int" } } },
	[LWP_CREATE] = { "lwp-create",
			 false,
			 { { "thread", "lwpsinfo_t *" }, { "process", "psinfo_t *" } } },
	[LWP_START] = { .name = "lwp-start" },
	[LWP_EXIT] = { .name = "lwp-exit" },
	[SIGNAL_SEND] = { "signal-send",
			  true,
			  { { "thread", "lwpsinfo_t *" },
			    { "process", "psinfo_t *" },
			    { "signal", "int" } } },
	[SIGNAL_DISCARD] = { "signal-discard",
			     true,
			     { { "thread", "lwpsinfo_t *" },
			       { "process", "psinfo_t *" },
			       { "signal", "int" } } },
	[SIGNAL_HANDLE] = { "signal-handle",
			    false,
			    { { "signal", "int" },
			      { "info", "siginfo_t *" },
			      { "handler", "uintptr_t" } } },
	[SIGNAL_CLEAR] = { "signal-clear", true, { { "signal", "int" } } },
	[SIGNAL_RECEIVE] = { "signal-receive",
			     false,
			     { { "signal", "int" }, { "info", "siginfo_t *" } } },
	[LWP_STOP] = { "lwp-stop", false, { { "signal", "int" } } },
};

struct proc {
	struct probe *probes[EVENT_COUNT];
	struct probe_signature signatures[EVENT_COUNT];
};

static bool is_enabled(const struct proc *proc, enum proc_event event)
{
	return proc->probes[event]->routines.count > 0;
}

static void fire(const struct proc *proc, enum proc_event event, struct thread *thread,
		 uint64_t arg0, uint64_t arg1, uint64_t arg2)
{
	struct hit hit;

	hit_init(&hit, thread_probes(thread), thread);
	hit.values[0] = arg0;
	hit.values[1] = arg1;
	hit.values[2] = arg2;
	hit_fire(&hit, proc->probes[event]);
}

/* --- Lives --- */

static void on_birth(const struct proc *proc, struct thread *parent, const struct thread *child)
{
	if (child->process != parent->process)
		fire(proc, CREATE, parent, child->process->pid, 0, 0);
	fire(proc, LWP_CREATE, parent, child->tid, child->process->pid, 0);
}

static void on_start(const struct proc *proc, struct thread *thread)
{
	if (thread->tid == thread->process->pid)
		fire(proc, START, thread, 0, 0, 0);
	fire(proc, LWP_START, thread, 0, 0, 0);
}

static bool is_last_to_exit(const struct thread *thread)
{
	VECTOR_EACH(other, &thread->process->threads)
		if (*other != thread && !thread_is_exiting(*other))
			return false;
	return true;
}

/* A thread that another's exec has done away with has no stop of its own, and ends with 0. */
static int exit_status_of(const struct thread *thread)
{
	if (thread->status.stop.kind == STOP_DEATH)
		return thread->status.stop.exit_status;
	return thread->status.stop.kind == STOP_EXIT ? (int)ptrace_event_message(thread->tid) : 0;
}

/*
 * proc:::exit fires as the last thread exits, while /proc still knows of the process and its stack
 * can be read.
 */
static void on_thread_exit(const struct proc *proc, struct thread *thread)
{
	if (!is_enabled(proc, LWP_EXIT) && !is_enabled(proc, EXIT))
		return;

	int status = exit_status_of(thread);
	int killed = WCOREDUMP(status) ? CLD_DUMPED : CLD_KILLED;
	fire(proc, LWP_EXIT, thread, status, 0, 0);
	if (is_last_to_exit(thread))
		fire(proc, EXIT, thread, WIFSIGNALED(status) ? killed : CLD_EXITED, 0, 0);
}

/* A thread that stays stopped by job control can have any number of these stops. */
static void on_interrupt_stop(const struct proc *proc, struct thread *thread)
{
	bool was_stopped = probe_thread(thread)->was_group_stopped;

	probe_thread(thread)->was_group_stopped = thread->status.is_group_stopped;
	if (thread->status.is_group_stopped && !was_stopped)
		fire(proc, LWP_STOP, thread, (uint8_t)thread->status.stop.si_code, 0, 0);
}

static void on_exec_attempt(const struct proc *proc, struct thread *thread, uint64_t path_address)
{
	char path[PATH_MAX];
	struct hit hit;

	hit_init(&hit, thread_probes(thread), thread);
	hit.values[0] = path_address;
	hit.text = memory_copy_in_string(thread->tid, path_address, path, sizeof path) ? path : "";
	hit_fire(&hit, proc->probes[EXEC]);
}

/* --- Signals --- */

static bool has_no_effect(const struct task_status *receiver, int signal)
{
	uint64_t by_default = signal_bit(SIGCHLD) | signal_bit(SIGURG) | signal_bit(SIGWINCH);

	return (receiver->ignored_signals | (by_default & ~receiver->caught_signals)) &
	       signal_bit(signal);
}

/* The clauses see the tracer's copy of the siginfo_t. */
static void fire_with_copy(const struct proc *proc, enum proc_event event, struct thread *thread,
			   const siginfo_t *info)
{
	struct hit hit;

	hit_init(&hit, thread_probes(thread), thread);
	hit.values[0] = info->si_signo;
	hit.values[1] = HIT_RECORD_ADDRESS;
	hit.record = hit.signal = info;
	hit.record_size = sizeof *info;
	hit_fire(&hit, proc->probes[event]);
}

/* A signal that is caught waits for on_handler(), so that it comes after the call that it ends. */
static void on_delivery(const struct proc *proc, struct thread *thread, const siginfo_t *info)
{
	struct task_status status;

	if ((!is_enabled(proc, SIGNAL_HANDLE) && !is_enabled(proc, SIGNAL_RECEIVE)) ||
	    !procfs_status(thread->tid, &status) ||
	    (status.caught_signals & signal_bit(info->si_signo)))
		return;
	fire_with_copy(proc, SIGNAL_RECEIVE, thread, info);
	if (!has_no_effect(&status, info->si_signo))
		fire_with_copy(proc, SIGNAL_HANDLE, thread, info);
}

/* The kernel makes room for a siginfo_t in every signal frame, but fills it only on request. */
static void on_handler(const struct proc *proc, struct thread *thread, const siginfo_t *info)
{
	fire_with_copy(proc, SIGNAL_RECEIVE, thread, info);
	if (!is_enabled(proc, SIGNAL_HANDLE))
		return;

	struct thread_position handler = thread_position(thread);
	uint64_t info_address = handler.sp + frame_convention.signal_info_offset;

	memory_copy_out(thread->tid, info_address, info, sizeof *info);
	fire(proc, SIGNAL_HANDLE, thread, info->si_signo, info_address, handler.pc);
}

/*
 * signal-send fires at the system call's entry, so that it comes before whatever the signal causes.
 * It therefore has to predict whether the call will succeed.
 */
static void send_to_thread(const struct proc *proc, struct thread *sender, pid_t tid, int signal)
{
	struct task_status receiver;

	if (signal <= 0 || signal >= NSIG || tid <= 0 || !procfs_status(tid, &receiver) ||
	    kill(receiver.tgid, 0) < 0)
		return;
	fire(proc, SIGNAL_SEND, sender, tid, receiver.tgid, signal);
	if (has_no_effect(&receiver, signal) && !(receiver.blocked_signals & signal_bit(signal)))
		fire(proc, SIGNAL_DISCARD, sender, tid, receiver.tgid, signal);
}

static void send_to_id(const struct proc *proc, struct thread *sender, pid_t id, int signal)
{
	send_to_thread(proc, sender, procfs_translate_id(sender->tid, id), signal);
}

static void send_to_all(const struct proc *proc, struct thread *sender, int signal)
{
	AUTO_VECTOR struct pid_list all = { 0 };
	bool is_confined = procfs_is_in_inner_namespace(sender->tid);
	pid_t init = procfs_translate_id(sender->tid, 1);

	procfs_processes(&all);
	VECTOR_EACH(pid, &all)
		if (*pid != init && *pid != sender->process->pid &&
		    (!is_confined || procfs_share_pid_namespace(sender->tid, *pid)))
			send_to_thread(proc, sender, *pid, signal);
}

static void send_to_group(const struct proc *proc, struct thread *sender, pid_t group, int signal)
{
	AUTO_VECTOR struct pid_list all = { 0 };

	procfs_processes(&all);
	VECTOR_EACH(pid, &all)
		if (group > 0 && (pid_t)task_stat(*pid, STAT_PGID) == group)
			send_to_thread(proc, sender, *pid, signal);
}

static void send_by_kill(const struct proc *proc, struct thread *sender, pid_t target, int signal)
{
	if (target > 0)
		send_to_id(proc, sender, target, signal);
	else if (target == 0)
		send_to_group(proc, sender, (pid_t)task_stat(sender->tid, STAT_PGID), signal);
	else if (target == -1)
		send_to_all(proc, sender, signal);
	else if (target > INT_MIN)
		send_to_group(proc, sender, procfs_translate_id(sender->tid, -target), signal);
}

static void look_for_signal(const struct proc *proc, struct thread *thread,
			    const struct syscall_request *call)
{
	int first = (int)call->arguments[0];
	int second = (int)call->arguments[1];

	switch (call->number) {
	case SYS_kill:
		send_by_kill(proc, thread, first, second);
		break;
	case SYS_tkill:
	case SYS_rt_sigqueueinfo:
		send_to_id(proc, thread, first, second);
		break;
	case SYS_tgkill:
	case SYS_rt_tgsigqueueinfo:
		send_to_id(proc, thread, second, (int)call->arguments[2]);
		break;
	case SYS_pidfd_send_signal:
		send_to_thread(proc, thread, (pid_t)task_file_number(thread->tid, first, "Pid"),
			       second);
		break;
	default:
		break;
	}
}

/* --- The provider --- */

static bool is_exec(const struct syscall_request *call)
{
	return call->number == SYS_execve || call->number == SYS_execveat;
}

static void on_syscall_entry(const struct proc *proc, struct thread *thread,
			     const struct syscall_request *call)
{
	if (is_exec(call) && is_enabled(proc, EXEC))
		on_exec_attempt(proc, thread, call->arguments[call->number == SYS_execveat]);
	else if (is_enabled(proc, SIGNAL_SEND) || is_enabled(proc, SIGNAL_DISCARD))
		look_for_signal(proc, thread, call);
}

static void on_syscall_exit(const struct proc *proc, struct thread *thread,
			    const struct syscall_request *call, int64_t result)
{
	if (is_exec(call) && result < 0)
		fire(proc, EXEC_FAILURE, thread, -result, 0, 0);
	else if (call->number == SYS_rt_sigtimedwait && result > 0)
		fire(proc, SIGNAL_CLEAR, thread, result, 0, 0);
}

static void observe(void *state, UNUSED struct probes *probes, const struct occurrence *occurrence)
{
	struct thread *thread = occurrence->thread;

	switch (occurrence->kind) {
	case OCCURRENCE_BIRTH:
		on_birth(state, thread, occurrence->child);
		break;
	case OCCURRENCE_START:
		on_start(state, thread);
		break;
	case OCCURRENCE_EXEC:
		fire(state, EXEC_SUCCESS, thread, 0, 0, 0);
		break;
	case OCCURRENCE_THREAD_EXIT:
		on_thread_exit(state, thread);
		break;
	case OCCURRENCE_SIGNAL:
		on_delivery(state, thread, occurrence->signal);
		break;
	case OCCURRENCE_HANDLER:
		on_handler(state, thread, occurrence->signal);
		break;
	case OCCURRENCE_INTERRUPT_STOP:
		on_interrupt_stop(state, thread);
		break;
	case OCCURRENCE_SYSCALL_ENTRY:
		on_syscall_entry(state, thread, occurrence->syscall);
		break;
	case OCCURRENCE_SYSCALL_EXIT:
		on_syscall_exit(state, thread, occurrence->syscall, occurrence->result);
		break;
	default:
		break;
	}
}

static bool wants_syscall(const void *state, long number)
{
	switch (number) {
	case SYS_execve:
	case SYS_execveat:
		return is_enabled(state, EXEC) || is_enabled(state, EXEC_FAILURE);
	case SYS_kill:
	case SYS_tkill:
	case SYS_rt_sigqueueinfo:
	case SYS_tgkill:
	case SYS_rt_tgsigqueueinfo:
	case SYS_pidfd_send_signal:
		return is_enabled(state, SIGNAL_SEND) || is_enabled(state, SIGNAL_DISCARD);
	case SYS_rt_sigtimedwait:
		return is_enabled(state, SIGNAL_CLEAR);
	default:
		return false;
	}
}

static struct error *match_probes(struct match *match)
{
	struct proc *proc = match->state;
	bool is_named = *match->description->name && glob_is_literal(match->description->name);

	TRY(match_enable_among(match, proc->probes, is_named ? EVENT_COUNT : FIRST_EXTENSION));
	for (enum proc_event event = 0; event < EVENT_COUNT; event++) {
		if (is_enabled(proc, event)) {
			match_needs_target(match);
			match->probes->tasks->traces_syscalls |= definitions[event].needs_syscalls;
		}
	}
	return NULL;
}

static void *create(struct probes *probes)
{
	struct proc *proc = xcalloc(1, sizeof *proc);

	for (enum proc_event event = 0; event < EVENT_COUNT; event++) {
		const struct proc_probe *definition = &definitions[event];
		struct probe_signature *signature = &proc->signatures[event];
		struct probe_name name = { "proc", "", "", definition->name };

		signature->arguments = definition->arguments;
		for (size_t i = 0; i < COUNT_OF(definition->arguments); i++)
			signature->count += definition->arguments[i].type != NULL;
		proc->probes[event] = probe_table_add(&probes->table, name, LAYER_SYSCALL);
		proc->probes[event]->signature = signature;
	}
	return proc;
}

const struct provider proc_provider = {
	.name = "proc",
	.create = create,
	.destroy = free,
	.match = match_probes,
	.observe = observe,
	.wants_syscall = wants_syscall,
};
