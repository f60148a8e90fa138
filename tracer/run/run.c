/* The run: arm, BEGIN, the event loop, let go, END. */
#include <unistd.h>

#include "base/error.h"
#include "base/notice.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/os/timers.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/runtimes.h"
#include "tracer/providers/under.h"
#include "tracer/run/attach.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"
#include "tracer/run/events.h"
#include "tracer/run/explain/explain.h"
#include "tracer/run/hooks.h"
#include "tracer/run/release.h"
#include "tracer/run/search/search.h"
#include "tracer/run/tracer.h"
#include "tracer/run/unmatched.h"
#include "tracer/space/space.h"
#include "tracer/task/filter.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

enum { FLUSH_PERIOD_NS = 50 * NS_PER_MS, SUSPEND_PATIENCE = 40 /* flush periods */ };

void tracer_on_timer_signal(struct tracer *tracer)
{
	timers_on_signal(&tracer->tasks.timers);
}

void tracer_request_stop(struct tracer *tracer)
{
	tracer->tasks.stop_requested = true;
	timers_wake(&tracer->tasks.timers);
}

void tracer_request_suspend(struct tracer *tracer)
{
	tracer->suspend_requested = SUSPEND_PATIENCE;
}

static bool is_stopped_by_job_control(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!thread_is_exiting(*thread) &&
		    !((*thread)->status.is_group_stopped && thread_is_running(*thread)))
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
	VECTOR_EACH(process, &tracer->tasks.processes) {
		if ((*process)->role == ROLE_ATTACHED || (*process)->role == ROLE_GUEST) {
			tracer->suspend_requested = 0;
			notice(&tracer->notices,
			       "not suspending, which would freeze pid %d; Ctrl-C detaches",
			       (*process)->pid);
			return;
		}
	}
	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->role == ROLE_COMMAND && (*process)->state == PROCESS_RUNNING &&
		    !is_stopped_by_job_control(*process))
			return;
	tracer->suspend_requested = 0;
	raise(SIGSTOP);
}

struct chores {
	struct alarm alarm;
	bool are_due;
};

static void note_chores(struct alarm *alarm)
{
	CONTAINER_OF(alarm, struct chores, alarm)->are_due = true;
}

static void do_chores(struct tracer *tracer)
{
	engines_do_chores(tracer->engines);
	session_flush(tracer->probes.session);
	if (tracer->suspend_requested)
		consider_suspending(tracer);
}

static bool targets_have_ended(const struct tracer *tracer)
{
	if (!tracer->probes.target || tracer->tasks.open_ended)
		return false;
	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->role != ROLE_GUEST && (*process)->role != ROLE_VM_SHARER)
			return false;
	return true;
}

static bool is_over(struct tracer *tracer)
{
	return tracer->tasks.stop_requested || tracer->tasks.failure ||
	       session_is_over(tracer->probes.session) ||
	       (targets_have_ended(tracer) && !filter_prolongs_run(&tracer->tasks));
}

static void fire_own_probe(struct tracer *tracer, uint32_t id)
{
	struct hit hit;

	hit_init(&hit, &tracer->probes, NULL);
	hit_fire(&hit, probe_table_find(&tracer->probes.table, id));
}

static void loop(struct tracer *tracer)
{
	struct chores chores = {
		.alarm = { .ring = note_chores,
			   .due_ns = clock_now_ns(CLOCK_MONOTONIC) + FLUSH_PERIOD_NS,
			   .period_ns = FLUSH_PERIOD_NS },
	};

	timers_add(&tracer->tasks.timers, &chores.alarm);
	providers_observe(&tracer->probes, &(struct occurrence){ .kind = OCCURRENCE_RUN_BEGINS });
	VECTOR_EACH(process, &tracer->tasks.processes)
		process_resume(*process);
	for (;;) {
		timers_ring(&tracer->tasks.timers);
		/* What follows is slow, and fires nothing. */
		engines_release_globals(tracer->engines);
		if (chores.are_due)
			do_chores(tracer);
		chores.are_due = false;
		search_again_if_due(tracer);
		engines_step(tracer->engines);
		if (is_over(tracer))
			break;
		events_step(tracer);
		if (is_over(tracer))
			break;
	}
	timers_cancel(&tracer->tasks.timers, &chores.alarm);
}

static void finish(struct tracer *tracer)
{
	release_all(tracer);
	if (tracer->tasks.stop_requested)
		session_note_interrupt(tracer->probes.session);
	fire_own_probe(tracer, PROBE_END);
	if (tracer->probes.own_variables)
		session_remove_thread(tracer->probes.session, tracer->probes.own_variables);
	tracer->probes.own_variables = NULL;
	probes_set_session(&tracer->probes, NULL);
	engines_report(tracer->engines);

	providers_observe(&tracer->probes, &(struct occurrence){ .kind = OCCURRENCE_RUN_ENDS });
	unmatched_report(tracer);
	runtimes_report(&tracer->probes);
	under_report(&tracer->probes);

	size_t children = tracer->spaces.unfollowed_children;
	if (children)
		notice(&tracer->notices,
		       "%zu child process%s not traced; -x follow traces children too, "
		       "as does udtruss -f",
		       children, children == 1 ? " was" : "es were");
	notices_sum_up(&tracer->notices);
}

/* It goes by index, because a job can make threads run, and so add processes to the list. */
static void for_each_target(struct tracer *tracer, void (*job)(struct process *process))
{
	for (size_t i = 0; i < tracer->tasks.processes.count; i++)
		if (process_is_target(tracer->tasks.processes.items[i]))
			job(tracer->tasks.processes.items[i]);
}

static void prepare(struct process *process)
{
	if (process->state != PROCESS_UNATTACHED)
		return;
	enable_new_modules(process);
	if (tracer_of(process->tasks)->spaces.patches_code || hooks_guard_event_loop(process))
		hooks_survey(process_space(process));
}

static void arm(struct process *process)
{
	enable_new_modules(process);
	hooks_install_if_expected(process);
}

static struct error *take_failure(struct tracer *tracer)
{
	struct error *failure = tracer->tasks.failure;

	tracer->tasks.failure = NULL;
	return failure;
}

struct error *tracer_run(struct tracer *tracer, struct session *session)
{
	if (tracer->probes.matching.needs_target && !tracer->tasks.processes.count &&
	    !tracer->tasks.open_ended)
		return program_description_error(
			tracer->probes.program, tracer->probes.matching.needs_target, "D_PROC_NONE",
			"these probes fire only in a traced process: start one with -c COMMAND, "
			"attach with -p PID, or choose some with --name GLOB or --all");

	for_each_target(tracer, prepare);
	TRY(attach_enlisted(tracer));
	for_each_target(tracer, arm);
	TRY(take_failure(tracer));
	providers_list_syscalls(&tracer->probes, NULL, &tracer->tasks.filtered);
	filter_install(&tracer->tasks);
	tracer->tasks.needs_no_traps = tracer->tasks.traces_syscalls &&
				       !tracer->spaces.patches_code &&
				       !tracer->probes.watches_memory;
	probes_set_session(&tracer->probes, session);
	engines_begin(tracer->engines);
	if (tracer->options->explain)
		explain_probes(tracer);
	tracer->tasks.journal.is_open = tracer->options->explain;
	fire_own_probe(tracer, PROBE_BEGIN);
	session_flush(session);
	if (!is_over(tracer))
		loop(tracer);
	finish(tracer);
	return take_failure(tracer);
}
