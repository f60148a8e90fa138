/* The run: arm, BEGIN, the event loop, let go, END. */
#include <unistd.h>

#include "base/error.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/provider.h"
#include "tracer/probe/runtimes.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"
#include "tracer/run/events.h"
#include "tracer/run/explain/explain.h"
#include "tracer/run/hooks.h"
#include "tracer/run/release.h"
#include "tracer/run/search/search.h"
#include "tracer/task/filter.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

enum { FLUSH_PERIOD_NS = 50 * NS_PER_MS, SUSPEND_PATIENCE = 40 /* flush periods */ };

void tracer_request_stop(struct tracer *tracer)
{
	tracer->stop_requested = true;
	timers_wake(&tracer->timers);
}

void tracer_request_suspend(struct tracer *tracer)
{
	tracer->suspend_requested = SUSPEND_PATIENCE;
}

static bool is_stopped_by_job_control(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!(*thread)->exiting && !((*thread)->group_stopped && (*thread)->running))
			return false;
	return true;
}

/*
 * Ctrl-Z reaches a command as well as us, and it needs us to pass the signal on. So we stop only
 * once it has, and not at all if it chooses not to. Any other target would freeze at its next hit.
 */
static void consider_suspending(struct tracer *tracer)
{
	tracer->suspend_requested--;
	VECTOR_EACH(process, &tracer->processes) {
		if ((*process)->role == ROLE_ATTACHED || (*process)->role == ROLE_GUEST) {
			tracer->suspend_requested = 0;
			tracer_notice(tracer,
				      "not suspending, which would freeze pid %d; Ctrl-C detaches",
				      (*process)->pid);
			return;
		}
	}
	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->role == ROLE_COMMAND && (*process)->course == COURSE_RUNNING &&
		    !is_stopped_by_job_control(*process))
			return;
	tracer->suspend_requested = 0;
	raise(SIGSTOP);
}

static void do_chores(struct tracer *tracer, struct alarm *alarm UNUSED)
{
	jump_do_chores(tracer);
	session_flush(tracer->session);
	if (tracer->suspend_requested)
		consider_suspending(tracer);
}

static bool targets_have_ended(const struct tracer *tracer)
{
	if (!tracer->has_targets || tracer->open_ended)
		return false;
	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->role != ROLE_GUEST && (*process)->role != ROLE_VM_SHARER)
			return false;
	return true;
}

static bool is_over(struct tracer *tracer)
{
	return tracer->stop_requested || tracer->failure || session_is_over(tracer->session) ||
	       (targets_have_ended(tracer) && !filter_prolongs_run(tracer));
}

static void fire_own_probe(struct tracer *tracer, uint32_t id)
{
	struct hit hit;

	hit_init(&hit, tracer, NULL);
	hit_fire(&hit, probe_table_find(&tracer->probes, id));
}

static void loop(struct tracer *tracer)
{
	struct alarm chores = {
		.ring = do_chores,
		.due_ns = clock_now_ns(CLOCK_MONOTONIC) + FLUSH_PERIOD_NS,
		.period_ns = FLUSH_PERIOD_NS,
	};

	timers_add(&tracer->timers, &chores);
	providers_observe(tracer, (struct occurrence){ .kind = OCCURRENCE_RUN_BEGINS });
	VECTOR_EACH(process, &tracer->processes)
		process_resume(*process);
	for (;;) {
		timers_ring(&tracer->timers, tracer);
		search_again_if_due(tracer);
		jump_step(tracer);
		if (is_over(tracer))
			break;
		events_step(tracer);
		if (is_over(tracer))
			break;
	}
	timers_cancel(&tracer->timers, &chores);
}

static void finish(struct tracer *tracer)
{
	release_all(tracer);
	if (tracer->stop_requested)
		session_note_interrupt(tracer->session);
	fire_own_probe(tracer, PROBE_END);
	if (tracer->own_variables)
		session_remove_thread(tracer->session, tracer->own_variables);
	tracer->own_variables = NULL;
	tracer->session = NULL;
	jump_report(tracer);

	providers_observe(tracer, (struct occurrence){ .kind = OCCURRENCE_RUN_ENDS });
	match_report_unmatched(tracer);
	runtimes_report(tracer);
	if (tracer->options->under && !tracer->under_was_called)
		tracer_notice(tracer, "--under: %s was never called", tracer->options->under);

	size_t children = tracer->unfollowed_children;
	if (children)
		tracer_notice(tracer,
			      "%zu child process%s not traced; -x follow traces children too",
			      children, children == 1 ? " was" : "es were");
	notices_sum_up(tracer);
}

/* Matching can make threads run, and so change the list. */
static void for_each_target(struct tracer *tracer, void (*job)(struct process *process))
{
	for (size_t i = 0; i < tracer->processes.count; i++)
		if (process_is_target(tracer->processes.items[i]))
			job(tracer->processes.items[i]);
}

static void prepare(struct process *process)
{
	if (process->course != COURSE_UNATTACHED)
		return;
	match_new_modules(process);
	if (process->tracer->patches_code)
		hooks_survey(process->space);
}

static void arm(struct process *process)
{
	match_new_modules(process);
	hooks_install_if_expected(process);
}

static struct error *take_failure(struct tracer *tracer)
{
	struct error *failure = tracer->failure;

	tracer->failure = NULL;
	return failure;
}

struct error *tracer_run(struct tracer *tracer, struct session *session)
{
	if (tracer->needs_target && !tracer->processes.count && !tracer->open_ended)
		return program_description_error(
			tracer->program, tracer->needs_target, "D_PROC_NONE",
			"these probes fire only in a traced process: start one with -c COMMAND, "
			"attach "
			"with -p PID, or choose some with --name GLOB or --all");

	for_each_target(tracer, prepare);
	TRY(attach_enlisted(tracer));
	for_each_target(tracer, arm);
	TRY(take_failure(tracer));
	filter_install(tracer);
	tracer->session = session;
	jump_begin(tracer);
	if (tracer->options->explain)
		explain_probes(tracer);
	tracer->journal.is_open = tracer->options->explain;
	fire_own_probe(tracer, PROBE_BEGIN);
	session_flush(session);
	if (!is_over(tracer))
		loop(tracer);
	finish(tracer);
	return take_failure(tracer);
}
