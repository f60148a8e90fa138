/*
 * The profile provider: probes that fire by the clock. Any rate or period makes a probe.
 *
 * tick-N fires in the tracer itself. profile-N fires in the targets' threads: see sampler.c.
 */
#include <strings.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "tracer/os/task_clock.h"
#include "tracer/os/timers.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/sampler.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/tasks.h"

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

struct timed_probe {
	struct probes *probes;
	struct probe *probe;
	struct alarm alarm;      /* it has the period; only that of tick-N rings */
	struct sampler *sampler; /* of profile-N, once it runs */
};

struct profile {
	VECTOR(struct timed_probe *) timed_probes;
	size_t spare_clocks;
};

/* --- Firing --- */

static void tick(struct alarm *alarm)
{
	const struct timed_probe *timed = CONTAINER_OF(alarm, struct timed_probe, alarm);
	struct hit hit;

	hit_init(&hit, timed->probes, NULL);
	hit_fire(&hit, timed->probe);
}

static bool is_tick(const struct timed_probe *timed)
{
	return text_starts_with(timed->probe->name.name, "tick-");
}

static void start(struct profile *profile, struct timed_probe *timed, struct probes *probes)
{
	uint64_t period_ns = timed->alarm.period_ns;

	if (is_tick(timed)) {
		timed->alarm.due_ns = clock_now_ns(CLOCK_MONOTONIC) + period_ns;
		timers_add(&probes->tasks->timers, &timed->alarm);
	} else {
		timed->sampler =
			sampler_create(probes, timed->probe, period_ns, &profile->spare_clocks);
	}
}

static void observe(void *state, struct probes *probes, const struct occurrence *occurrence)
{
	struct profile *profile = state;

	VECTOR_EACH(timed, &profile->timed_probes) {
		if ((*timed)->sampler)
			sampler_observe((*timed)->sampler, occurrence);
		else if (occurrence->kind == OCCURRENCE_RUN_BEGINS &&
			 (*timed)->probe->routines.count)
			start(profile, *timed, probes);
	}
}

/* --- Probes --- */

/* The period that a name such as tick-10ms or profile-97 gives, or 0 for any other name. */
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

static void add_timed_probe(struct profile *profile, struct probes *probes, const char *name)
{
	struct probe_name full = { "profile", "", "", arena_strdup(&probes->table.arena, name) };
	struct timed_probe *timed = xcalloc(1, sizeof *timed);

	timed->probes = probes;
	timed->probe = probe_table_add(&probes->table, full, LAYER_TRACER);
	timed->alarm = (struct alarm){
		.ring = tick,
		.period_ns = parse_period_ns(name),
		.catches_up = true,
	};
	vector_push(&profile->timed_probes, timed);
}

static bool is_new_probe(const struct profile *profile, const struct probe_name *description)
{
	struct probe_name name = { "profile", "", "", description->name };

	VECTOR_EACH(timed, &profile->timed_probes)
		if (text_equal((*timed)->probe->name.name, name.name))
			return false;
	return parse_period_ns(name.name) >= SHORTEST_PERIOD_NS &&
	       probe_name_matches(description, &name);
}

static struct error *match_probes(struct match *match)
{
	struct profile *profile = match->state;

	if (is_new_probe(profile, match->description))
		add_timed_probe(profile, match->probes, match->description->name);
	VECTOR_EACH(timed, &profile->timed_probes) {
		TRY(match_enable_among(match, &(*timed)->probe, 1));
		if ((*timed)->probe->routines.count && !is_tick(*timed))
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

static void *create(struct probes *probes)
{
	struct profile *profile = xcalloc(1, sizeof *profile);

	profile->spare_clocks = task_clock_allowance();
	for (size_t i = 0; i < COUNT_OF(listed_names); i++)
		add_timed_probe(profile, probes, listed_names[i]);
	return profile;
}

static void destroy(void *state)
{
	struct profile *profile = state;

	VECTOR_EACH(timed, &profile->timed_probes) {
		sampler_destroy((*timed)->sampler);
		free(*timed);
	}
	vector_deinit(&profile->timed_probes);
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
