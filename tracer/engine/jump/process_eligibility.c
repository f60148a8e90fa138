/*
 * What would make jumps unsafe in a whole process, or change its results. Each is checked before
 * the agent goes in. Those that can come about later are watched for: a thread that is about to
 * make such a system call is held back until all jumps are out.
 */
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/state.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/thread.h"

static const char has_filter[] = "the process filters its system calls";
static const char locks_memory[] = "the process locks its memory";
static const char has_own_clock[] = "the process has a clock of its own";
static const char limits_space[] = "the process has a limit on its address space";
static const char uses_anchor[] = "the process uses the GS register or a shadow stack";

const char *eligibility_of_run(const struct engines *engines)
{
	const struct probes *probes = engines->probes;
	const struct options *options = probes->options;
	const struct catalog *catalog = program_catalog(probes->program);

	if (options->engine == ENGINE_TRAP)
		return "-x engine=trap";
	if (probes->watches_memory)
		return "a watchpoint could stop a thread inside the agent";
	if (catalog->points_into_globals)
		return "a variable may point into a global one, and so reach it without the lock";
	if (catalog_lets_values_reach_outside(catalog) && catalog_has_locals(catalog))
		return "a variable that the process could overwrite may reach system() or "
		       "freopen()";
	if (options->dynvarsize != OPTION_UNSET && catalog_has_elements(catalog, SCOPE_THREAD))
		return "only the tracer can hold all threads to one dynvarsize";
	return engines->cpu_refusal;
}

static bool shares_our_clock(pid_t tid)
{
	AUTO_FREE char *ours = procfs_link(getpid(), "ns/time");
	AUTO_FREE char *theirs = procfs_link(tid, "ns/time");

	return !ours || (theirs && text_equal(ours, theirs));
}

static bool may_map_freely(pid_t tid)
{
	struct rlimit limit;

	return prlimit(tid, RLIMIT_AS, NULL, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

static const char *eligibility_of_thread(struct jump_engine *engine, struct thread *thread)
{
	AUTO_BUFFER struct buffer status = { 0 };

	if (!inferior_syscall_is_safe(thread))
		return has_filter;
	procfs_read(thread->tid, "status", &status);
	if (!thread_registers(thread) || jump_get_anchor(&thread->registers) ||
	    engine->space->vm.sandbox.has_shadow_stack)
		return uses_anchor;
	if (strtoull(procfs_field(buffer_text(&status), "VmLck"), NULL, 10) > 0)
		return locks_memory;
	engine->ignores_faults |=
		strtoull(procfs_field(buffer_text(&status), "SigIgn"), NULL, 16) & load_signals();
	return NULL;
}

const char *eligibility_of_surroundings(const struct thread *thread)
{
	if (!shares_our_clock(thread->tid))
		return has_own_clock;
	return may_map_freely(thread->tid) ? NULL : limits_space;
}

const char *eligibility_of_processes(struct jump_engine *engine)
{
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);
	const char *refusal = eligibility_of_surroundings(threads.items[0]);

	for (size_t i = 0; i < threads.count && !refusal; i++)
		refusal = eligibility_of_thread(engine, threads.items[i]);
	return refusal;
}

const char *eligibility_of_modules(struct jump_engine *engine)
{
	VECTOR_EACH(module, &engine->space->modules)
		if (image_conflicts_with_jumps((*module)->image))
			return uses_anchor;
	return NULL;
}

/* Only root can become another user, and such a process must not keep the globals of the rest. */
static bool may_change_user(long number)
{
	return (number == SYS_setuid || number == SYS_setreuid || number == SYS_setresuid) &&
	       geteuid() == 0;
}

bool jump_watches_syscall(long number)
{
	return may_change_user(number) || number == SYS_prctl || number == SYS_seccomp ||
	       number == SYS_mlockall || number == SYS_setns || number == SYS_prlimit64 ||
	       number == SYS_setrlimit || jump_syscall_may_conflict(number);
}

static const char *refusal_for_prctl(int operation)
{
	if (operation == PR_SET_SECCOMP || operation == PR_SET_SYSCALL_USER_DISPATCH)
		return has_filter;
	return operation == PR_SET_TSC ? "the process restricts reading the clock" : NULL;
}

static const char *refusal_for_limit(struct thread *thread, int resource, uint64_t address)
{
	struct rlimit limit;

	return resource == RLIMIT_AS &&
			       thread->memory.read(thread, address, &limit, sizeof limit) &&
			       limit.rlim_cur != RLIM_INFINITY
		       ? limits_space
		       : NULL;
}

/* A type of 0 stands for whatever the descriptor is. */
static const char *refusal_for_setns(int types)
{
	return types == 0 || types & CLONE_NEWTIME ? has_own_clock : NULL;
}

static const char *refusal_for(struct thread *thread, const struct syscall_request *request)
{
	if (may_change_user(request->number) &&
	    jump_engine_of(thread_space(thread))->globals.address)
		return "the process has changed its user";
	switch (request->number) {
	case SYS_prctl:
		return refusal_for_prctl((int)request->arguments[0]);
	case SYS_seccomp:
		return request->arguments[0] <= SECCOMP_SET_MODE_FILTER ? has_filter : NULL;
	case SYS_mlockall:
		return locks_memory;
	case SYS_setns:
		return refusal_for_setns((int)request->arguments[1]);
	case SYS_setrlimit:
		return refusal_for_limit(thread, (int)request->arguments[0], request->arguments[1]);
	case SYS_prlimit64:
		return refusal_for_limit(thread, (int)request->arguments[1], request->arguments[2]);
	default:
		return jump_syscall_conflicts(request) ? uses_anchor : NULL;
	}
}

bool jump_before_syscall(struct hit *hit, const struct syscall_request *request)
{
	struct thread *thread = hit->thread;
	struct jump_engine *engine = jump_engine_need(thread_space(thread));
	const char *refusal = refusal_for(thread, request);

	if (refusal) {
		jump_refuse(engine, refusal);
		hit->stay |= jump_is_installed(engine);
	}
	return load_signals_before_syscall(hit, request);
}
