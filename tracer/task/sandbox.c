/*
 * A seccomp filter may punish any call that we make in its process, and so would the rescue's. A
 * process that has a filter of its own and would outlive the tracer therefore gets no traps.
 *
 * Nor does a command that has both a filter and an action for SIGTRAP: a trap resets that action if
 * the signal is blocked or ignored, and it takes an inferior call to put it back (see sigtrap.c).
 */
#include "tracer/task/sandbox.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/options.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { SET_SYSCALL_USER_DISPATCH = 59 }; /* of Linux 5.11 */

#define SIGTRAP_AT_RISK                                                                            \
	"it catches or ignores SIGTRAP and filters its system calls, so we could not put that "    \
	"action back when a probe resets it; -x unguarded takes the risk"

#define NO_RESCUE                                                                                  \
	"it filters its system calls, so nothing could take the probes out if the tracer were "    \
	"killed; -x unguarded takes the risk"

void sandbox_learn(struct thread *thread)
{
	struct sandbox *sandbox = &thread->process->vm->sandbox;
	bool dispatches = ptrace_dispatches_syscalls(thread->tid);
	AUTO_BUFFER struct buffer status = { 0 };

	sandbox->dispatches_syscalls |= dispatches;
	sandbox->checks_syscall_pc |= dispatches;
	procfs_read(thread->tid, "status", &status);
	sandbox->has_shadow_stack |= text_starts_with(
		procfs_field(buffer_text(&status), "x86_Thread_features"), "shstk");
}

struct error *sandbox_refuse_traps(const struct thread *thread)
{
	struct task_status status;

	if (thread->tasks->options->unguarded || inferior_syscall_is_safe(thread))
		return NULL;
	if (!process_dies_with_tracer(thread->process))
		return error_create(NO_RESCUE);
	if (!procfs_status(thread->tid, &status) ||
	    !((status.caught_signals | status.ignored_signals) & signal_bit(SIGTRAP)))
		return NULL;
	return error_create(SIGTRAP_AT_RISK);
}

static bool reads_pc(const struct sock_filter *rule)
{
	return rule->code == (BPF_LD | BPF_W | BPF_ABS) &&
	       rule->k - offsetof(struct seccomp_data, instruction_pointer) < sizeof(uint64_t);
}

/* False if the call is to fail, as those do by which libraries ask what the kernel supports. */
static bool examine_filter(struct thread *thread, uint64_t address)
{
	struct sock_filter rules[BPF_MAXINSNS];
	struct sock_fprog program;

	if (!thread->memory.read(thread, address, &program, sizeof program) ||
	    program.len > COUNT_OF(rules) ||
	    !thread->memory.read(thread, (uintptr_t)program.filter, rules,
				 program.len * sizeof *rules))
		return false;
	for (size_t i = 0; i < program.len; i++)
		thread->process->vm->sandbox.checks_syscall_pc |= reads_pc(&rules[i]);
	return true;
}

static bool is_prctl(const struct syscall_request *request, int operation)
{
	return request->number == SYS_prctl && (int)request->arguments[0] == operation;
}

static bool installs_filter(const struct syscall_request *request)
{
	return (is_prctl(request, PR_SET_SECCOMP) &&
		request->arguments[1] == SECCOMP_MODE_FILTER) ||
	       (request->number == SYS_seccomp && request->arguments[0] == SECCOMP_SET_MODE_FILTER);
}

static bool turns_strict(const struct syscall_request *request)
{
	return (is_prctl(request, PR_SET_SECCOMP) &&
		request->arguments[1] == SECCOMP_MODE_STRICT) ||
	       (request->number == SYS_seccomp && request->arguments[0] == SECCOMP_SET_MODE_STRICT);
}

static bool takes_over_sigtrap(struct thread *thread, const struct syscall_request *request)
{
	struct signal_action action;

	return request->number == SYS_rt_sigaction && (int)request->arguments[0] == SIGTRAP &&
	       thread->memory.read(thread, request->arguments[1], &action, sizeof action) &&
	       action.handler != (uintptr_t)SIG_DFL;
}

bool sandbox_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	struct process *process = thread->process;
	struct sandbox *sandbox = &process->vm->sandbox;
	bool dispatches = is_prctl(request, SET_SYSCALL_USER_DISPATCH) && request->arguments[1];
	bool restricts =
		dispatches || (process->is_guarded && turns_strict(request)) ||
		(installs_filter(request) && examine_filter(thread, request->arguments[2]));
	bool is_at_risk = restricts ? process->actions[SIGTRAP].handler != (uintptr_t)SIG_DFL
				    : takes_over_sigtrap(thread, request) &&
					      !inferior_syscall_is_safe(thread);

	if (restricts && process->is_guarded && process->role != ROLE_VM_SHARER) {
		process_refuse_traps(process, NO_RESCUE);
		return true;
	}
	if (is_at_risk && !thread->tasks->options->unguarded && process->role != ROLE_VM_SHARER) {
		process_refuse_traps(process, SIGTRAP_AT_RISK);
		return true;
	}
	sandbox->dispatches_syscalls |= dispatches;
	sandbox->checks_syscall_pc |= dispatches;
	sandbox->has_shadow_stack |= syscall_enables_shadow_stack(request);
	return false;
}
