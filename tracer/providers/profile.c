/*
 * The profile provider: probes that fire by the clock. Any rate or period makes a probe.
 *
 * tick-N fires in the tracer itself. profile-N fires in each target thread that is running: the
 * alarm asks /proc which those are and interrupts them, and each is sampled when it has stopped.
 * A sleeper is left asleep, unless -x wallclock asks for it too.
 */
#include <strings.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/options.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/firing/hit.h"
#include "tracer/providers/provider.h"
#include "tracer/space/space.h"
#include "tracer/task_stat.h"

enum { SHORTEST_PERIOD_NS = 200 * 1000 };

static const char *const listed_names[] = {
	"profile-97",   "profile-199",  "profile-499", "profile-997", "profile-1999",
	"profile-4001", "profile-4999", "tick-1",      "tick-10",     "tick-100",
	"tick-500",     "tick-1000",    "tick-5000",
};

static const struct unit {
	const char *symbol, *name;
	uint64_t ns; /* 0 for a rate */
} units[] = {
	{ "", "hz", 0 },
	{ "ns", "nsec", 1 },
	{ "us", "usec", 1000 },
	{ "ms", "msec", NS_PER_MS },
	{ "s", "sec", NS_PER_SECOND },
	{ "m", "min", UINT64_C(60) * NS_PER_SECOND },
	{ "h", "hour", UINT64_C(60) * 60 * NS_PER_SECOND },
	{ "d", "day", UINT64_C(24) * 60 * 60 * NS_PER_SECOND },
};

/* What one metronome knows of one thread. */
struct subject {
	uint64_t owed;       /* samples that await its next quiet stop */
	bool asked;          /* for that stop */
	uint64_t turns;      /* that it had had on a CPU at its last sample */
	uint64_t sampled_ns; /* how much of its CPU time the samples so far stand for */
};

struct metronome {
	struct alarm alarm;
	struct probe *probe;
	struct map subjects; /* by thread ID */
};

struct profile {
	VECTOR(struct metronome *) metronomes;
};

/* --- Firing --- */

static void tick(struct tracer *tracer, struct alarm *alarm)
{
	struct hit hit;

	hit_init(&hit, tracer, NULL);
	hit_fire(&hit, CONTAINER_OF(alarm, struct metronome, alarm)->probe);
}

static struct subject *subject_of(struct metronome *metronome, const struct thread *thread)
{
	struct subject *subject = map_get(&metronome->subjects, thread->tid);

	if (!subject) {
		subject = xcalloc(1, sizeof *subject);
		subject->sampled_ns = task_cpu_time_ns(thread->tid);
		map_put(&metronome->subjects, thread->tid, subject);
	}
	return subject;
}

/* On a busy machine, a thread stopped again before its next turn would never get anywhere. */
static bool has_run_since_sample(const struct subject *subject, const struct thread *thread)
{
	return subject->turns == 0 || task_turns_on_cpu(thread->tid) != subject->turns;
}

/*
 * A thread that waits for a CPU or for a disk stops late. That wait is no CPU time, so it is
 * worth one sample; by the wall clock it is worth all that fell due meanwhile.
 */
static void request_sample(struct metronome *metronome, struct thread *thread)
{
	struct subject *subject = subject_of(metronome, thread);

	if (thread->tracer->options->wallclock)
		subject->owed++;
	else if (subject->asked || !thread->running || task_stat(thread->tid, STAT_STATE) != 'R')
		return;
	if (subject->asked || !has_run_since_sample(subject, thread))
		return;
	subject->owed = GREATER(subject->owed, 1);
	subject->asked = true;
	thread_interrupt(thread);
}

static void request_samples(struct tracer *tracer, struct alarm *alarm)
{
	VECTOR_EACH(process, &tracer->processes) {
		if (!process_is_traced(*process) || (*process)->course != COURSE_RUNNING)
			continue;
		VECTOR_EACH(thread, &(*process)->threads)
			if (!(*thread)->exiting && !(*thread)->group_stopped)
				request_sample(CONTAINER_OF(alarm, struct metronome, alarm),
					       *thread);
	}
}

static void forget(struct metronome *metronome, const struct thread *thread)
{
	free(map_get(&metronome->subjects, thread->tid));
	map_remove(&metronome->subjects, thread->tid);
}

/* A busy tracer misses periods while the thread runs on. The next sample stands for them too. */
static uint64_t periods_run(const struct metronome *metronome, struct subject *subject, pid_t tid)
{
	uint64_t cpu_ns = GREATER(task_cpu_time_ns(tid), subject->sampled_ns);
	uint64_t periods = (cpu_ns - subject->sampled_ns) / metronome->alarm.period_ns;

	periods = GREATER(periods, 1);
	subject->sampled_ns =
		LESSER(subject->sampled_ns + periods * metronome->alarm.period_ns, cpu_ns);
	return periods;
}

/* The kernel's pc, which arg0 should be, is hidden: the user's stands in for it. */
static void sample(struct metronome *metronome, struct thread *thread)
{
	struct subject *subject = map_get(&metronome->subjects, thread->tid);
	const struct registers *registers =
		subject && subject->owed ? thread_registers(thread) : NULL;
	if (!registers)
		return;

	uint64_t count = thread->tracer->options->wallclock
				 ? subject->owed
				 : periods_run(metronome, subject, thread->tid);
	*subject = (struct subject){ .turns = task_turns_on_cpu(thread->tid),
				     .sampled_ns = subject->sampled_ns };

	struct hit hit;
	hit_init(&hit, thread->tracer, thread);
	hit.values[1] = slots_true_pc(&thread->process->space->slots, registers_pc(registers));
	hit.values[0] = syscall_just_ran(registers, &thread->code) ? hit.values[1] : 0;
	while (count-- > 0)
		hit_fire(&hit, metronome->probe);
}

static void start(struct metronome *metronome, struct tracer *tracer)
{
	if (metronome->probe->routines.count == 0)
		return;
	metronome->alarm.due_ns = clock_now_ns(CLOCK_MONOTONIC) + metronome->alarm.period_ns;
	timers_add(&tracer->timers, &metronome->alarm);
}

static void observe(void *state, struct tracer *tracer, const struct occurrence *occurrence)
{
	struct profile *profile = state;

	VECTOR_EACH(metronome, &profile->metronomes) {
		if (occurrence->kind == OCCURRENCE_RUN_BEGINS)
			start(*metronome, tracer);
		else if (occurrence->kind == OCCURRENCE_QUIET_STOP)
			sample(*metronome, occurrence->thread);
		else if (occurrence->kind == OCCURRENCE_THREAD_EXIT)
			forget(*metronome, occurrence->thread);
	}
}

/* --- Probes --- */

/* Of a name such as tick-10ms or profile-97; 0 if it is none such. */
static uint64_t parse_period_ns(const char *name)
{
	if (!text_starts_with(name, "tick-") && !text_starts_with(name, "profile-"))
		return 0;

	const char *digits = strchr(name, '-') + 1;
	const char *suffix = digits + strspn(digits, "0123456789");
	uint64_t number = suffix > digits ? strtoull(digits, NULL, 10) : 0;

	for (const struct unit *unit = units; number && unit < units + COUNT_OF(units); unit++) {
		if (strcasecmp(suffix, unit->symbol) != 0 && strcasecmp(suffix, unit->name) != 0)
			continue;
		if (unit->ns == 0)
			return NS_PER_SECOND / number;
		return number <= INT64_MAX / unit->ns ? number * unit->ns : 0;
	}
	return 0;
}

static void add_metronome(struct profile *profile, struct tracer *tracer, const char *name)
{
	struct probe_name full = { "profile", "", "", arena_strdup(&tracer->probes.arena, name) };
	struct metronome *metronome = xcalloc(1, sizeof *metronome);
	bool is_tick = text_starts_with(name, "tick-");

	metronome->probe = probe_table_add(&tracer->probes, full, LAYER_TRACER);
	metronome->alarm = (struct alarm){
		.ring = is_tick ? tick : request_samples,
		.period_ns = parse_period_ns(name),
		.catches_up = is_tick,
	};
	vector_push(&profile->metronomes, metronome);
}

static bool is_new_probe(const struct profile *profile, const struct probe_name *description)
{
	struct probe_name name = { "profile", "", "", description->name };

	VECTOR_EACH(metronome, &profile->metronomes)
		if (text_equal((*metronome)->probe->name.name, name.name))
			return false;
	return parse_period_ns(name.name) >= SHORTEST_PERIOD_NS &&
	       probe_name_matches(description, &name);
}

static struct error *match_probes(struct match *match)
{
	struct profile *profile = match->state;

	if (is_new_probe(profile, match->description))
		add_metronome(profile, match->tracer, match->description->name);
	VECTOR_EACH(metronome, &profile->metronomes) {
		TRY(match_enable_among(match, &(*metronome)->probe, 1));
		if ((*metronome)->probe->routines.count && (*metronome)->alarm.ring != tick)
			match_needs_target(match);
	}
	return NULL;
}

static struct error *explain(struct match *match, struct buffer *advice)
{
	const char *name = match->description->name;

	if (!glob_is_literal(name) || parse_period_ns(name) >= SHORTEST_PERIOD_NS)
		return NULL;
	if (text_starts_with(name, "tick-") || text_starts_with(name, "profile-"))
		buffer_append_text(advice, "; give a rate of at most 5000 (hz), or a period of at "
					   "least 200us in ns, us, ms, s, m, h or d");
	return NULL;
}

static void *create(struct tracer *tracer)
{
	struct profile *profile = xcalloc(1, sizeof *profile);

	for (size_t i = 0; i < COUNT_OF(listed_names); i++)
		add_metronome(profile, tracer, listed_names[i]);
	return profile;
}

static void destroy(void *state)
{
	struct profile *profile = state;

	VECTOR_EACH(metronome, &profile->metronomes) {
		MAP_EACH(entry, &(*metronome)->subjects)
			free(entry->value);
		map_deinit(&(*metronome)->subjects);
		free(*metronome);
	}
	vector_deinit(&profile->metronomes);
	free(profile);
}

const struct provider profile_provider = {
	.name = "profile",
	.create = create,
	.destroy = destroy,
	.match = match_probes,
	.explain = explain,
	.observe = observe,
};
