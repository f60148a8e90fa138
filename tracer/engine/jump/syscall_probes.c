/*
 * A script with syscall probes has every thread stop at both ends of every call. That always
 * works. Once a process has made many calls that need no stop, hooks take over:
 *
 *	mov  $39,%eax      jmp  -> call-out: the entry probe;  mov $39,%eax;  back
 *	syscall            syscall
 *	cmp  $-4096,%rax   jmp  -> call-out: the return probe; cmp $-4096,%rax; back
 *
 * The instruction itself stays where it is, so a thread sleeps, is restarted and is cancelled as it
 * would be untraced. A call with no probes gets no hook. A hook that is still a trap, or whose
 * probes need the tracer, has its thread stop at both ends of that one call.
 *
 * No call is missed, because this lasts only while all code that can run is that of files whose
 * every system call instruction is known. Before any other comes, all threads stop at calls again.
 */
#include "tracer/engine/jump/syscall_probes.h"

#include <sys/syscall.h>

#include "base/text.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/publish.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/engine/syscall_hook.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/goroutine.h"
#include "tracer/probe/recipe.h"
#include "tracer/space/memory_call.h"
#include "tracer/space/module.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/world.h"

/*
 * Planting the hooks costs about as much as so many calls do, and far less where the files have
 * been read for traps already. A call that stops all the same costs more with a hook.
 */
enum { CALLS_BEFORE_A_TRY = 1024, CALLS_BEFORE_A_CHEAP_TRY = 128, CALLS_BEFORE_AN_EAGER_TRY = 16 };
enum { MOST_DOUBLINGS = 20 };
enum { STOPS_SAVED_FOR_EACH_KEPT = 3 };

static const char generates_code[] = "the process makes code of its own";

/* --- What the agent can fire --- */

static struct recipe recipe_of(struct jump_engine *engine, const struct trigger *trigger,
			       bool is_entry)
{
	struct recipe recipe = { .space = engine->space, .trigger = trigger };

	for (unsigned i = 0; i < (is_entry ? ARCH_SYSCALL_ARGUMENTS : 2); i++)
		recipe_add_argument(&recipe, is_entry ? jump_syscall_argument_operand(i)
						      : jump_spare_operand());
	return recipe;
}

static bool can_fire(struct jump_engine *engine, const struct probe *probe, bool is_entry)
{
	struct trigger trigger = { .probe = probe };
	struct recipe recipe = recipe_of(engine, &trigger, is_entry);

	return !eligibility_of_probe(engine, &recipe);
}

static bool may_fire_inside(const struct probes *probes, long number)
{
	return probes->plain_calls && probes->plain_calls[number].entry &&
	       syscall_returns_once(number);
}

/*
 * Chooses the calls whose probes fire in the agent. False if a candidate's clauses need the tracer.
 */
static bool choose_calls(struct jump_engine *engine)
{
	bool has_all = true;

	engine->calls.in_agent = (struct syscall_set){ 0 };
	for (long number = 0; number < SYSCALL_SET_SIZE; number++) {
		if (!may_fire_inside(engine->probes, number))
			continue;
		if (engine->probes->defers_calls ||
		    (can_fire(engine, engine->probes->plain_calls[number].entry, true) &&
		     can_fire(engine, engine->probes->plain_calls[number].exit, false)))
			syscall_set_add(&engine->calls.in_agent, number);
		else
			has_all = false;
	}
	return has_all;
}

bool syscall_probes_fire_inside(const struct space *space, long number)
{
	return syscall_set_has(&jump_engine_of(space)->calls.in_agent, number);
}

static const struct plan_step *publish_probe(struct jump_engine *engine,
					     const struct plan_program *program,
					     const struct probe *probe, bool is_entry)
{
	struct trigger trigger = { .probe = probe };
	struct recipe recipe = recipe_of(engine, &trigger, is_entry);

	return probe->routines.count ? publish_step(engine, program, &recipe) : NULL;
}

static struct plan_call publish_call(struct jump_engine *engine, const struct plan_program *program,
				     const struct plain_call *call)
{
	if (engine->probes->defers_calls)
		return (struct plan_call){ .is_logged = true,
					   .captures = call_log_publish(engine, call->form) };
	return (struct plan_call){ .entry = publish_probe(engine, program, call->entry, true),
				   .exit = publish_probe(engine, program, call->exit, false) };
}

const struct plan_call *syscall_probes_publish(struct jump_engine *engine,
					       const struct plan_program *program)
{
	struct plan_call plans[SYSCALL_SET_SIZE] = { 0 };

	if (!engine->calls.is_due)
		return NULL;
	choose_calls(engine);
	for (long number = 0; number < SYSCALL_SET_SIZE; number++) {
		if (!syscall_set_has(&engine->calls.in_agent, number))
			continue;
		plans[number] = publish_call(engine, program, &engine->probes->plain_calls[number]);
	}
	return code_arena_share(&engine->arenas, plans, sizeof plans);
}

/* --- Whether hooks would see every call --- */

/*
 * The agent calls the vDSO, which makes no system call for it while the clock is the CPU's
 * counter.
 */
static const char *refuse_module(const struct jump_engine *engine, const struct module *module)
{
	size_t count;
	const struct syscall_site *sites = survey_syscalls(module->image->survey, &count);

	for (size_t i = 0; module->is_vdso && i < count; i++)
		if (!engine->engines->clock_follows_counter &&
		    (sites[i].number < 0 ||
		     syscall_set_has(&engine->probes->tasks->filtered, sites[i].number)))
			return "the kernel's clock may need a system call that has probes";
	return survey_may_miss_syscalls(module->image->survey)
		       ? "some bytes of the program may be a system call, or data"
		       : NULL;
}

static bool is_ours(const struct space *space, struct range range)
{
	VECTOR_EACH(mapping, &space->vm.undo.mappings)
		if (ranges_overlap(mapping->range, range))
			return true;
	return false;
}

/* The page of vsyscalls is emulated, and brings no stop in any case. */
static const char *refuse_code(const struct jump_engine *engine, struct thread *thread)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };
	const char *refusal = procfs_mappings(thread->tid, &mappings) ? NULL : generates_code;

	space_scan(thread);
	for (size_t i = 0; i < mappings.count && !refusal; i++) {
		const struct mapping *mapping = &mappings.items[i];
		const struct module *module = space_module_at(engine->space, mapping->range.start);

		if (!mapping->executable || text_equal(mapping->path, "[vsyscall]") ||
		    (!module && is_ours(engine->space, mapping->range)))
			continue;
		refusal = module && !mapping->writable && !mapping->shared
				  ? refuse_module(engine, module)
				  : generates_code;
	}
	return refusal;
}

static bool reads_errno(const struct routine *routine)
{
	for (uint32_t i = 0; i < routine->length; i++)
		if (routine->code[i].opcode == OP_FACT && routine->code[i].immediate == FACT_ERRNO)
			return true;
	return false;
}

/*
 * Outside syscall:::return, errno is that of the thread's latest call, which may have had no hook.
 */
static bool reads_errno_only_at_returns(const struct probes *probes)
{
	for (size_t i = 0; i < program_clause_count(probes->program); i++)
		VECTOR_EACH(probe, &probes->matching.by_clause[i])
			if ((*probe)->layer != LAYER_SYSCALL ||
			    !text_equal((*probe)->name.name, "return"))
				VECTOR_EACH(routine, &(*probe)->routines)
					if (reads_errno(*routine))
						return false;
	return true;
}

static const char *refuse_run(const struct jump_engine *engine)
{
	const struct engines *engines = engine->engines;
	const struct options *options = engines->probes->options;
	bool defers_calls = engines->probes->defers_calls;

	if (options->seccomp || options->destructive || (options->underway && !defers_calls))
		return "-w and -x seccomp need the stops, as does -x underway unless calls are "
		       "logged";
	if (defers_calls && program_catalog(engines->probes->program)->has_thread_variables &&
	    space_has_goroutines(engine->space))
		return "only a stop shows which goroutine makes a call";
	if (!reads_errno_only_at_returns(engines->probes))
		return "a clause reads errno elsewhere than at the return of one";
	return eligibility_of_run(engines);
}

/* --- Changing over --- */

static bool would_pay(struct jump_engine *engine)
{
	const struct syscall_probes *calls = &engine->calls;
	uint64_t kept = calls->others + (choose_calls(engine) ? 0 : calls->plain);

	return calls->unprobed + calls->plain + calls->others - kept >
	       STOPS_SAVED_FOR_EACH_KEPT * kept;
}

static void try_hooks(struct jump_engine *engine, struct thread *thread)
{
	struct syscall_probes *calls = &engine->calls;
	const char *refusal = engine->refusal ?: refuse_run(engine);

	calls->refusal = refusal;
	if (!refusal && !would_pay(engine))
		refusal = "most of them have clauses that need the tracer";
	refusal = refusal ?: refuse_code(engine, thread);
	stats_note_calls(engine, refusal);
	calls->unprobed = calls->plain = calls->others = 0;
	calls->tries += calls->tries < MOST_DOUBLINGS;
	calls->is_due = !refusal;
	if (calls->is_due)
		jump_stop_the_world(engine);
}

/* Code that has been writable may look just like a file's afterwards. */
static void note_new_code(struct jump_engine *engine, const struct syscall_request *request)
{
	if (request->number != SYS_mmap) {
		engine->calls.refusal = generates_code;
		stats_note_calls(engine, generates_code);
	}
}

static uint64_t calls_before_try(const struct jump_engine *engine)
{
	if (engine->probes->options->engine == ENGINE_JUMP || engine->calls.is_eager)
		return CALLS_BEFORE_AN_EAGER_TRY;
	return engine->space->vm.takes_traps ? CALLS_BEFORE_A_CHEAP_TRY : CALLS_BEFORE_A_TRY;
}

void syscall_probes_note_entry(struct thread *thread, const struct syscall_request *request)
{
	struct space *space = thread_space(thread);
	const struct tasks *tasks = thread->tasks;

	if (!tasks->traces_syscalls || !tasks->is_tracing || space->vm.hooks_see_calls ||
	    space->restored || !process_is_traced(thread->process))
		return;

	struct jump_engine *engine = jump_engine_need(space);
	struct syscall_probes *calls = &engine->calls;

	/* Such a script has hooks already only in a server; see hooks_guard_event_loop(). */
	calls->is_eager |= !calls->tries && tasks->needs_no_traps && thread->process->is_guarded;

	if (memory_call_makes_code(request->number, request->arguments))
		note_new_code(engine, request);
	if (!syscall_set_has(&tasks->filtered, request->number))
		calls->unprobed++;
	else if (may_fire_inside(engine->probes, request->number))
		calls->plain++;
	else
		calls->others++;
	if (!calls->refusal && !calls->is_due && thread->process->state == PROCESS_RUNNING &&
	    calls->unprobed + calls->plain + calls->others >= calls_before_try(engine)
								      << calls->tries)
		try_hooks(engine, thread);
}

/* A process that is to have no jumps is spared the hooks too. */
void syscall_probes_prepare(struct jump_engine *engine, struct thread *thread)
{
	struct syscall_probes *calls = &engine->calls;

	if (!calls->is_due)
		return;
	if (!calls->refusal && !jump_is_installed(engine))
		calls->refusal = eligibility_of_processes(engine) ?: eligibility_of_modules(engine);

	const char *refusal = calls->refusal ?: refuse_code(engine, thread);
	if (!refusal && !engine->engines->install_hooks(thread))
		refusal = calls->refusal = "the process can have no hooks";
	stats_note_calls(engine, refusal);
	calls->is_due = !refusal;
}

/* A thread may be in a call, or past its hook already. So each stops for one more. */
void syscall_probes_begin(struct jump_engine *engine, const struct plan_call *plans)
{
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);

	if (!plans)
		return;
	engine->space->vm.hooks_see_calls = true;
	engine->buffers.space_page->call_plans = plans;
	engine->buffers.space_page->watches_new_code = true;
	VECTOR_EACH(thread, &threads)
		(*thread)->call.watched = true;
	if (!syscall_hook_add_all(engine->space)) {
		engine->calls.refusal = "a system call instruction cannot be changed";
		stats_note_calls(engine, engine->calls.refusal);
		syscall_probes_end(engine);
	} else if (engine->calls.is_eager) {
		MAP_EACH(entry, &engine->space->sites)
			promote_reconsider(engine, entry->key);
	}
}

/* The plans stay, for a thread that has stopped in a call-out. */
void syscall_probes_end(struct jump_engine *engine)
{
	if (!engine->space->vm.hooks_see_calls)
		return;
	engine->space->vm.hooks_see_calls = false;
	engine->buffers.space_page->watches_new_code = false;
	jump_note_duties(engine->space);
}

void syscall_probes_before_call(struct thread *thread, const struct syscall_request *request)
{
	struct jump_engine *engine = jump_engine_of(thread_space(thread));

	if (!thread->process->vm->hooks_see_calls ||
	    !memory_call_makes_code(request->number, request->arguments))
		return;
	stop_other_threads(thread);
	syscall_probes_end(engine);
}
