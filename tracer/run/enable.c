/*
 * Each description is tried on the probes that belong to no process, then on each module of each
 * process. The second half is repeated for every module that appears later.
 */
#include "tracer/run/enable.h"

#include <limits.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sink.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/provider.h"
#include "tracer/probe/runtimes.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/kernel.h"
#include "tracer/run/attach.h"
#include "tracer/run/core.h"
#include "tracer/run/hooks.h"
#include "tracer/run/search/search.h"
#include "tracer/run/startup.h"
#include "tracer/space/space.h"
#include "tracer/task/filter.h"

static struct error *match_builtin_probes(struct match match)
{
	for (size_t i = 0; i < provider_count; i++) {
		match.state = match.tracer->provider_states[i];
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
		match.state = match.tracer->provider_states[i];
		if (providers[i]->match_module)
			TRY(providers[i]->match_module(&match));
	}
	image_report_damage(match.tracer, match.module->image);
	return NULL;
}

static struct error *match_module(struct match match)
{
	match.tracer->notices.are_held = true;

	struct error *error = offer_module(match);

	match.tracer->notices.are_held = false;
	return error;
}

static struct error *match_new_modules_of(struct match match, struct process *process)
{
	match.process = process;
	if (!process_is_target(process) || !may_match_modules(match.clause) ||
	    search_takes_all(match.tracer))
		return NULL;
	for (size_t i = 0; i < process->space->modules.count; i++) {
		match.module = process->space->modules.items[i];
		if (!match.module->matched)
			TRY(match_module(match));
	}
	return NULL;
}

static struct match match_for(struct tracer *tracer, size_t clause_number, size_t *count)
{
	const struct clause *clause = program_clause(tracer->program, clause_number);

	return (struct match){
		.tracer = tracer,
		.clause = clause,
		.description = &clause->description,
		.count = count,
		.initial = !tracer->matched,
	};
}

static void mark_modules_matched(const struct process *process)
{
	VECTOR_EACH(module, &process->space->modules) {
		if (!(*module)->matched)
			narrow_watch_module(process->space, *module);
		(*module)->matched = true;
	}
	process->tracer->patches_code |= process->space->unplanted.count > 0;
}

void match_new_modules(struct process *process)
{
	struct tracer *tracer = process->tracer;

	for (size_t i = 0; tracer->matched && i < program_clause_count(tracer->program); i++) {
		size_t count = 0;
		AUTO_ERROR struct error *error =
			match_new_modules_of(match_for(tracer, i, &count), process);

		if (error && !tracer->stop_requested)
			tracer_notice(tracer, "some new probes are not enabled: %s",
				      error->message);
	}
	notices_release(tracer);
	if (tracer->matched)
		mark_modules_matched(process);

	struct thread *thread = space_thread_in_hand(process->space);
	if (tracer->patches_code && thread)
		hooks_install(thread);
	jump_note_modules(process->space);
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
	struct tracer *tracer = match->tracer;
	pid_t pid = pid_named_by(match->description->provider);

	if (!pid || pid == tracer->target || tracer_find_process(tracer, pid))
		return NULL;

	AUTO_ERROR struct error *error = attach_process(tracer, pid, ROLE_GUEST, ATTACH_WHEN_READY);
	if (!error)
		return NULL;
	return program_description_error(tracer->program, match->clause,
					 pid == getpid() ? "D_PROC_DYN" : "D_PROC_GRAB", "%s",
					 error->message);
}

static bool names_only_the_executable(struct match match, struct process *process)
{
	match.process = process;
	match.module = space_executable(process->space);
	return match.module && glob_is_literal(match.description->module) &&
	       match_names_module(&match);
}

/* Commands wait just after exec for as long as no description needs more. */
static struct error *advance_commands(const struct match *match, enum evaltime point)
{
	struct tracer *tracer = match->tracer;
	AUTO_VECTOR struct pid_list pids = { 0 };

	VECTOR_EACH(process, &tracer->processes)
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
	struct tracer *tracer = match->tracer;

	if (search_takes_all(tracer))
		return tracer->purpose == MATCH_TO_ENABLE && !tracer->options->zdefs
			       ? match_nothing_error(
					 match, "D_PDESC_ZERO",
					 ": --all patches no code, and so has only the "
					 "syscall, proc and profile probes; --name has all")
			       : NULL;
	tracer->patches_code = true;
	TRY(attach_named_process(match));
	return tracer->options->evaltime == EVALTIME_AUTO
		       ? advance_commands(match, EVALTIME_PREINIT)
		       : NULL;
}

static struct error *find_probes(struct match match)
{
	struct tracer *tracer = match.tracer;

	TRY(match_builtin_probes(match));
	if (!may_match_modules(match.clause))
		return NULL;

	bool is_built_in = *match.count > 0;
	if (!is_built_in)
		TRY(prepare_processes(&match));
	if ((!is_built_in || tracer->purpose == MATCH_TO_LIST) &&
	    (!*match.description->provider || !glob_is_literal(match.description->provider)))
		TRY(search_by_probes(&match));
	TRY(ifunc_resolve_ahead(tracer));
	for (size_t i = 0; i < tracer->processes.count; i++)
		TRY(match_new_modules_of(match, tracer->processes.items[i]));
	return NULL;
}

static struct error *match_clause(struct tracer *tracer, size_t number)
{
	size_t count = 0;
	struct match match = match_for(tracer, number, &count);
	const struct routine *unused;

	/* It may well use the kernel's types, but its variables can still matter to other clauses.
	 */
	if (clause_needs_kernel(match.clause)) {
		error_free(program_compile(tracer->program, match.clause, NULL, &unused));
		return NULL;
	}
	TRY(find_probes(match));
	log_end_progress(tracer->log);
	if (count > 0)
		return NULL;
	if (tracer->purpose == MATCH_TO_ENABLE && !tracer->options->zdefs)
		return match_explain_nothing(tracer, match.clause);
	return program_compile(tracer->program, match.clause, NULL, &unused);
}

/* The function that --under names can be in a library, and so can a type or a variable. */
static enum evaltime first_hold(const struct tracer *tracer)
{
	const struct options *options = tracer->options;
	bool needs_libraries = options->under || program_needs_libraries(tracer->program);

	return options->evaltime == EVALTIME_AUTO && needs_libraries ? EVALTIME_PREINIT
								     : options->evaltime;
}

/* What had to wait for the scripts, their pragmas included. */
static struct error *settle_targets(struct tracer *tracer)
{
	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->role == ROLE_COMMAND && tracer->purpose == MATCH_TO_ENABLE)
			runtimes_prepare(process_live_thread(*process));
	if (tracer->options->follow)
		attach_descendants(tracer);
	return search_by_terms(tracer);
}

struct error *tracer_match(struct tracer *tracer, struct program *program,
			   enum match_purpose purpose)
{
	size_t clause_count = program_clause_count(program);

	tracer->program = program;
	tracer->purpose = purpose;
	tracer->matches = xcalloc(clause_count, sizeof *tracer->matches);

	TRY(filter_check_targets(tracer));
	TRY(settle_targets(tracer));
	tracer->patches_code |= tracer->options->under != NULL;
	TRY(advance_commands(&(struct match){ .tracer = tracer }, first_hold(tracer)));
	TRY(ifunc_resolve_ahead(tracer));
	for (size_t i = 0; i < clause_count; i++)
		TRY(match_clause(tracer, i));
	notices_release(tracer);
	TRY(kernel_report_skipped(tracer));
	TRY(program_finish(program));

	/* A guest may have come too late for the first clauses, so the run tries them all again. */
	tracer->matched = true;
	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->role != ROLE_GUEST)
			mark_modules_matched(*process);
	return narrow_check(tracer);
}

const struct probe_list *tracer_matches(const struct tracer *tracer, size_t clause_number)
{
	return &tracer->matches[clause_number];
}
