/*
 * Which calls are probed is known only when the scripts have been compiled, and they need the pid
 * of a command that has been started. So the command is made to install the filter itself.
 */
#include "tracer/task/filter.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/notice.h"
#include "dlang/options.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/registers.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/set.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/world.h"

enum {
	NUMBERS = SYSCALL_SET_SIZE, /* every call from here on stops, as does any of another ABI */
	OUR_MARK = 0xd7ac,
	STOP = SECCOMP_RET_TRACE | OUR_MARK,
};

/* --- The rules --- */

struct rules {
	VECTOR_FIELDS(struct sock_filter);
};

/*
 * Calls that the tracer must see whether or not they are probed: exec, for set-id programs; those
 * that can fail with an EINTR that no stop announces (see ignored_signals.c); and clone, whose
 * flags are otherwise lost if its caller is killed in it (see syscall/recovery.c).
 */
static bool is_watched(long number)
{
	return number == SYS_execve || number == SYS_execveat ||
	       timeout_fragility(number) == ALWAYS_FAILS ||
	       (arch.forgets_syscalls && (number == SYS_clone || number == SYS_clone3));
}

static bool must_stop_at(const struct tasks *tasks, long number)
{
	return number < 0 || number >= NUMBERS || number == SYS_seccomp || number == SYS_prctl ||
	       is_watched(number) || syscall_set_has(&tasks->filtered, number);
}

static void add_load(struct rules *rules, size_t offset)
{
	vector_push(rules, BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset));
}

static void add_verdict(struct rules *rules, bool stops)
{
	vector_push(rules, BPF_STMT(BPF_RET, stops ? STOP : SECCOMP_RET_ALLOW));
}

static void add_skip_if(struct rules *rules, uint16_t comparison, uint32_t value)
{
	vector_push(rules, BPF_JUMP(BPF_JMP | comparison, value, 1, 0));
}

/* One test for each run of numbers with the same verdict. False if no call would go free. */
static bool compose(struct rules *rules, const struct tasks *tasks)
{
	bool frees_some = false;

	add_load(rules, offsetof(struct seccomp_data, arch));
	add_skip_if(rules, BPF_JEQ, arch.audit_arch);
	add_verdict(rules, true);
	add_load(rules, offsetof(struct seccomp_data, nr));
	for (long number = 0; number < NUMBERS; number++) {
		bool stops = must_stop_at(tasks, number);

		frees_some |= !stops;
		if (stops != must_stop_at(tasks, number + 1)) {
			add_skip_if(rules, BPF_JGT, number);
			add_verdict(rules, stops);
		}
	}
	add_verdict(rules, true);
	return frees_some;
}

/* --- Installing them --- */

static bool ask_for_filter_stops(const struct process *process, bool wanted)
{
	unsigned long options =
		TRACE_OPTIONS | PTRACE_O_EXITKILL | (wanted ? PTRACE_O_TRACESECCOMP : 0);
	bool all_agree = true;

	VECTOR_EACH(thread, &process->threads)
		if (!thread_is_exiting(*thread))
			all_agree &= ptrace_set_options((*thread)->tid, options);
	return all_agree;
}

static int64_t result_of(struct thread *thread, struct syscall_request request)
{
	int64_t result;

	return inferior_syscall(thread, &request, &result) ? result : -EPERM;
}

/* Without CAP_SYS_ADMIN, a process may have a filter only if it can never gain privilege. */
static int64_t load_program(struct thread *thread, uint64_t address)
{
	const uint64_t flags = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	struct syscall_request load = { SYS_seccomp, { SECCOMP_SET_MODE_FILTER, flags, address } };
	struct syscall_request renounce = { SYS_prctl, { PR_SET_NO_NEW_PRIVS, 1 } };
	int64_t result = result_of(thread, load);

	if (result != -EACCES || result_of(thread, renounce) != 0)
		return result;
	thread->process->filtering.bars_privilege = true;
	return result_of(thread, load);
}

/* The stack may be a small one with other data below it, so what was there is put back. */
static int64_t load_rules(struct thread *thread, const struct rules *rules)
{
	const struct memory_access *memory = &thread->memory;
	struct sock_fprog program = { .len = rules->count };
	size_t rules_size = rules->count * sizeof *rules->items;
	size_t size = sizeof program + rules_size;
	uint64_t address = inferior_scratch_address(thread, size);
	AUTO_FREE void *before = xmalloc(size);
	int64_t result = -EFAULT;

	program.filter = (void *)(uintptr_t)(address + sizeof program);
	if (!memory->read(thread, address, before, size))
		return result;
	if (memory->write(thread, address, &program, sizeof program) &&
	    memory->write(thread, address + sizeof program, rules->items, rules_size))
		result = load_program(thread, address);
	memory->write(thread, address, before, size);
	return result;
}

/* Installs the filter in one process. Gives the reason if that cannot be done, else NULL. */
static const char *install_in(struct process *process, const struct rules *rules)
{
	struct thread *thread = process_live_thread(process);

	VECTOR_EACH(each, &process->threads)
		if (!thread_is_exiting(*each) && !inferior_syscall_is_safe(*each))
			return "it has a filter of its own";
	if (!thread || !ask_for_filter_stops(process, true))
		return "one of its threads cannot be stopped";

	int64_t result = load_rules(thread, rules);
	if (result != 0)
		return result < 0 ? strerror((int)-result) : "its threads have different filters";
	process->filtering.is_on = true;
	return NULL;
}

/* Of several filters' verdicts the harshest counts, and any refusal is harsher than a stop. */
static void warn_of_inherited_filter(struct tasks *tasks)
{
	struct task_status ours;

	if (procfs_status(getpid(), &ours) && ours.seccomp_mode)
		notice(tasks->notices,
		       "-x seccomp: calls that the container's or sandbox's own filter "
		       "refuses fire no probes");
}

void filter_install(struct tasks *tasks)
{
	AUTO_VECTOR struct rules rules = { 0 };

	if (!tasks->options->seccomp || !tasks->traces_syscalls || !compose(&rules, tasks))
		return;
	for (size_t i = 0; i < tasks->processes.count; i++) {
		struct process *process = tasks->processes.items[i];

		if (process->role != ROLE_COMMAND || !process_is_target(process))
			continue;

		const char *refusal = install_in(process, &rules);
		if (refusal) {
			ask_for_filter_stops(process, false);
			notice(tasks->notices, "-x seccomp: pid %d stops at every system call: %s",
			       process->pid, refusal);
		} else {
			warn_of_inherited_filter(tasks);
		}
	}
}

/* --- The run --- */

bool filter_suffices(const struct thread *thread)
{
	const struct filtering *filtering = &thread->process->filtering;

	return filtering->is_on && !filtering->has_own_filter && thread->call.phase == CALL_NONE;
}

bool filter_stops_at(const struct thread *thread, long number)
{
	return thread->process->filtering.is_on && must_stop_at(thread->tasks, number);
}

static bool installs_filter(const struct syscall_request *request)
{
	int operation = (int)request->arguments[0];

	return (request->number == SYS_seccomp && operation == SECCOMP_SET_MODE_FILTER) ||
	       (request->number == SYS_prctl && operation == PR_SET_SECCOMP);
}

/*
 * The program is installing a filter of its own, perhaps for all threads. From then on they must
 * stop at every call, so each is stopped now and resumed in that way.
 */
static void note_own_filter(struct thread *thread)
{
	if (thread->process->filtering.has_own_filter)
		return;
	thread->process->filtering.has_own_filter = true;
	stop_other_threads(thread);
}

bool filter_on_stop(struct thread *thread, const struct __ptrace_syscall_info *info)
{
	struct syscall_request request = { .number = (long)info->seccomp.nr };
	bool is_native = info->arch == arch.audit_arch;

	/*
	 * A filter of the program's own has asked for a tracer. The call fails, as it would
	 * untraced.
	 */
	if (info->seccomp.ret_data != OUR_MARK) {
		if (thread_edit_registers(thread))
			syscall_skip(thread->tid, &thread->registers, -ENOSYS);
		return false;
	}
	memcpy(request.arguments, info->seccomp.args, sizeof request.arguments);
	if (is_native && installs_filter(&request))
		note_own_filter(thread);
	if (thread->entries_are_seen ||
	    !(process_is_traced(thread->process) || (is_native && is_watched(request.number))))
		return false;
	thread->call.watched = true;
	return true;
}

bool filter_prolongs_run(struct tasks *tasks)
{
	VECTOR_EACH(process, &tasks->processes) {
		if ((*process)->filtering.is_on) {
			notice(tasks->notices,
			       "-x seccomp: waiting for the command's children, which cannot "
			       "run without the tracer; Ctrl-C kills them");
			return true;
		}
	}
	return false;
}
