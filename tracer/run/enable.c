/*
 * Enabling the program. Each probe description is tried on the probes that belong to no process,
 * such as BEGIN, and then on each module of each process. The second half is repeated for every
 * module that appears later.
 */
#include "tracer/run/enable.h"

#include <limits.h>
#include <unistd.h>

#include "base/error.h"
#include "base/notice.h"
#include "base/sink.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/kernel.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/plockstat.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/runtimes.h"
#include "tracer/providers/under.h"
#include "tracer/run/attach.h"
#include "tracer/run/core.h"
#include "tracer/run/hooks.h"
#include "tracer/run/search/search.h"
#include "tracer/run/startup.h"
#include "tracer/run/tracer.h"
#include "tracer/run/unmatched.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/vm.h"

static struct error *match_builtin_probes(struct match match)
{
	for (size_t i = 0; i < provider_count; i++) {
		match.state = match.probes->provider_states[i];
		if (providers[i]->match)
			TRY(providers[i]->match(&match));
	}
	return NULL;
}

static bool may_match_modules(const struct clause *clause)
{
	for (size_t i = 0; i < provider_count && !clause->probe_id; i++)
		if (providers[i]->may_match_modules &&
		    providers[i]->may_match_modules(&clause->description))
			return true;
	return false;
}

static struct error *offer_module(struct match match)
{
	for (size_t i = 0; i < provider_count; i++) {
		TRY(match_check_interrupt(&match));
		match.state = match.probes->provider_states[i];
		if (providers[i]->match_module)
			TRY(providers[i]->match_module(&match));
	}
	image_report_damage(match.probes->notices, match.module->image);
	return NULL;
}

static struct error *match_module(struct match match)
{
	match.probes->notices->are_held = true;

	struct error *error = offer_module(match);

	match.probes->notices->are_held = false;
	return error;
}

static struct error *match_process(struct match match, struct process *process)
{
	match.process = process;
	if (!process_is_target(process) || !may_match_modules(match.clause) ||
	    search_takes_all(tracer_of(match.probes->tasks)))
		return NULL;
	for (size_t i = 0; i < process_space(process)->modules.count; i++) {
		match.module = process_space(process)->modules.items[i];
		if (!match.module->matched)
			TRY(match_module(match));
	}
	return NULL;
}

static struct match match_for(struct tracer *tracer, size_t clause_number, size_t *count)
{
	const struct clause *clause = program_clause(tracer->probes.program, clause_number);

	return (struct match){
		.probes = &tracer->probes,
		.clause = clause,
		.description = &clause->description,
		.count = count,
		.initial = !tracer->probes.matching.is_done,
	};
}

static void mark_modules_matched(struct process *process)
{
	VECTOR_EACH(module, &process_space(process)->modules) {
		if ((*module)->matched)
			continue;
		under_watch_module(process, *module);
		plockstat_watch_module(process, *module);
		script_prepare_module(space_probes(process_space(process)), *module);
		if (!search_takes_all(tracer_of(process->tasks)))
			stacks_prepare_module(process, *module);
		(*module)->matched = true;
	}
	tracer_of(process->tasks)->spaces.patches_code |=
		process_space(process)->unplanted.count > 0;
}

void enable_new_modules(struct process *process)
{
	struct tracer *tracer = tracer_of(process->tasks);

	for (size_t i = 0;
	     tracer->probes.matching.is_done && i < program_clause_count(tracer->probes.program);
	     i++) {
		size_t count = 0;
		AUTO_ERROR struct error *error =
			match_process(match_for(tracer, i, &count), process);

		if (error && !tracer->tasks.stop_requested)
			notice(&tracer->notices, "some new probes are not enabled: %s",
			       error->message);
	}
	notices_release(&tracer->notices);
	if (tracer->probes.matching.is_done)
		mark_modules_matched(process);

	struct thread *thread = vm_stopped_thread(process->vm);
	if (tracer->spaces.patches_code && thread)
		hooks_install(thread);
	engine_note_modules(process_space(process));
}

/* The pid in a provider's name such as pid123 or php123; 0 if there is none. */
static pid_t pid_named_by(const char *provider)
{
	const char *digits = provider + strlen(provider);

	while (digits > provider && strchr("0123456789", digits[-1]))
		digits--;

	long pid = strtol(digits, NULL, 10);
	return digits > provider && glob_is_literal(provider) && pid <= INT_MAX ? (pid_t)pid : 0;
}

static struct error *attach_named_process(const struct match *match)
{
	struct tracer *tracer = tracer_of(match->probes->tasks);
	pid_t pid = pid_named_by(match->description->provider);

	if (!pid || pid == tracer->probes.target || tasks_find_process(&tracer->tasks, pid))
		return NULL;

	AUTO_ERROR struct error *error = attach_process(tracer, pid, ROLE_GUEST, ATTACH_WHEN_READY);
	if (!error)
		return NULL;
	return program_description_error(tracer->probes.program, match->clause,
					 pid == getpid() ? "D_PROC_DYN" : "D_PROC_GRAB", "%s",
					 error->message);
}

static bool names_only_the_executable(struct match match, struct process *process)
{
	match.process = process;
	match.module = space_executable(process_space(process));
	return match.module && glob_is_literal(match.description->module) &&
	       match_names_module(&match);
}

/* Commands wait just after exec for as long as no description needs more. */
static struct error *advance_commands(const struct match *match, enum evaltime point)
{
	struct tracer *tracer = tracer_of(match->probes->tasks);
	AUTO_VECTOR struct pid_list pids = { 0 };

	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->role == ROLE_COMMAND &&
		    !(match->clause && names_only_the_executable(*match, *process)))
			vector_push(&pids, (*process)->pid);
	VECTOR_EACH(pid, &pids)
		TRY(startup_advance(tracer, *pid, point));
	return NULL;
}

/* For a description that only a process's modules can satisfy. */
static struct error *prepare_processes(struct match *match)
{
	struct tracer *tracer = tracer_of(match->probes->tasks);

	if (search_takes_all(tracer))
		return tracer->probes.matching.purpose == MATCH_TO_ENABLE && !tracer->options->zdefs
			       ? match_nothing_error(
					 match, "D_PDESC_ZERO",
					 ": --all patches no code, and so has only the "
					 "syscall, proc and profile probes; --name has all")
			       : NULL;
	tracer->spaces.patches_code = true;
	TRY(attach_named_process(match));
	return tracer->options->evaltime == EVALTIME_AUTO
		       ? advance_commands(match, EVALTIME_PREINIT)
		       : NULL;
}

/* Each process comes up once. */
static struct process *next_to_resolve(const struct tracer *tracer)
{
	VECTOR_EACH(process, &tracer->tasks.processes) {
		struct space *space = process_space(*process);

		if ((*process)->state != PROCESS_UNATTACHED || probe_space(space)->ifuncs_are_known)
			continue;
		probe_space(space)->ifuncs_are_known = true;
		if (ifunc_is_any_probed(space))
			return *process;
	}
	return NULL;
}

static bool has_pid_probes(const struct tracer *tracer)
{
	for (size_t i = 0; i < program_clause_count(tracer->probes.program); i++)
		if (pid_is_described(&program_clause(tracer->probes.program, i)->description))
			return true;
	return tracer->options->under != NULL;
}

/*
 * Only a thread of the process can call a resolver. So an unattached process is stopped for a
 * moment before its modules are matched, if the program names any IFUNC in them.
 */
static struct error *resolve_ifuncs_ahead(struct tracer *tracer)
{
	if (search_takes_all(tracer) || !has_pid_probes(tracer))
		return NULL;
	for (struct process *process; (process = next_to_resolve(tracer));) {
		bool was_given = process->role == ROLE_ATTACHED;
		struct error *error = attach_briefly(process, ifunc_resolve_probed);

		if (error && was_given)
			return error;
		if (error)
			notice(&tracer->notices, "%s", error->message);
		error_free(error);
	}
	return NULL;
}

static struct error *find_probes(struct match match)
{
	struct tracer *tracer = tracer_of(match.probes->tasks);

	TRY(match_builtin_probes(match));
	if (!may_match_modules(match.clause))
		return NULL;

	bool is_built_in = *match.count > 0;
	if (!is_built_in)
		TRY(prepare_processes(&match));
	if ((!is_built_in || tracer->probes.matching.purpose == MATCH_TO_LIST) &&
	    (!*match.description->provider || !glob_is_literal(match.description->provider)))
		TRY(search_by_probes(&match));
	TRY(resolve_ifuncs_ahead(tracer));
	for (size_t i = 0; i < tracer->tasks.processes.count; i++)
		TRY(match_process(match, tracer->tasks.processes.items[i]));
	return NULL;
}

static struct error *match_clause(struct tracer *tracer, size_t number)
{
	size_t count = 0;
	struct match match = match_for(tracer, number, &count);
	const struct routine *unused;

	/*
	 * A clause for a kernel probe is skipped. It is still compiled, because other clauses may
	 * use its variables; errors are ignored, because it may use the kernel's types.
	 */
	if (clause_needs_kernel(match.clause)) {
		error_free(program_compile(tracer->probes.program, match.clause, NULL, &unused));
		return NULL;
	}
	TRY(find_probes(match));
	log_end_progress(tracer->log);
	if (count > 0)
		return NULL;
	if (tracer->probes.matching.purpose != MATCH_TO_ENABLE || tracer->options->zdefs)
		return program_compile(tracer->probes.program, match.clause, NULL, &unused);

	/* What was meant may be in a library. */
	if (tracer->options->evaltime == EVALTIME_AUTO)
		error_free(advance_commands(&(struct match){ .probes = &tracer->probes },
					    EVALTIME_PREINIT));
	return unmatched_explain(tracer, match.clause);
}

/* The function that --under names can be in a library, and so can a type or a variable. */
static enum evaltime first_hold(const struct tracer *tracer)
{
	const struct options *options = tracer->options;
	bool needs_libraries = options->under || program_needs_libraries(tracer->probes.program);

	return options->evaltime == EVALTIME_AUTO && needs_libraries ? EVALTIME_PREINIT
								     : options->evaltime;
}

static struct error *check_filter_targets(const struct tracer *tracer)
{
	bool only_commands = tracer->tasks.processes.count > 0 && !tracer->search;

	VECTOR_EACH(process, &tracer->tasks.processes)
		only_commands &= (*process)->role == ROLE_COMMAND;
	if (!tracer->options->seccomp || only_commands)
		return NULL;
	return error_create("-x seccomp is only for commands started with -c: its filter cannot be "
			    "removed, so a process could not be left as it was found");
}

/* Prepares and finds the targets, which had to wait for the scripts and their pragmas. */
static struct error *settle_targets(struct tracer *tracer)
{
	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->role == ROLE_COMMAND &&
		    tracer->probes.matching.purpose == MATCH_TO_ENABLE)
			runtimes_prepare(process_live_thread(*process));
	if (tracer->options->follow)
		attach_descendants(tracer);
	return search_by_terms(tracer);
}

struct error *tracer_match(struct tracer *tracer, struct program *program,
			   enum match_purpose purpose)
{
	size_t clause_count = program_clause_count(program);

	tracer->probes.program = program;
	tracer->probes.matching.purpose = purpose;
	tracer->probes.matching.by_clause =
		xcalloc(clause_count, sizeof *tracer->probes.matching.by_clause);

	TRY(check_filter_targets(tracer));
	TRY(settle_targets(tracer));
	tracer->spaces.patches_code |= tracer->options->under != NULL;
	TRY(advance_commands(&(struct match){ .probes = &tracer->probes }, first_hold(tracer)));
	TRY(resolve_ifuncs_ahead(tracer));
	for (size_t i = 0; i < clause_count; i++)
		TRY(match_clause(tracer, i));
	notices_release(&tracer->notices);
	TRY(kernel_report_skipped(&tracer->probes));
	TRY(program_finish(program));

	/*
	 * A process that a later description names was not there for the earlier ones. Its modules
	 * stay unmarked, so that the run tries all descriptions on them again.
	 */
	tracer->probes.matching.is_done = true;
	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->role != ROLE_GUEST)
			mark_modules_matched(*process);
	return under_check(&tracer->probes);
}

const struct probe_list *tracer_matches(const struct tracer *tracer, size_t clause_number)
{
	return &tracer->probes.matching.by_clause[clause_number];
}
