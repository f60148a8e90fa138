/*
 * The profile provider: probes that fire by the clock. Any rate or period makes a probe.
 *
 * tick-N fires in the tracer itself. profile-N fires in the targets' threads: see tracer/sampling/.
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

struct metronome {
	struct probes *probes;
	struct probe *probe;
	struct alarm alarm;      /* it has the period; only that of tick-N rings */
	struct sampler *sampler; /* of profile-N, once it runs */
};

struct profile {
	VECTOR(struct metronome *) metronomes;
	size_t spare_clocks;
};

/* --- Firing --- */

static void tick(struct alarm *alarm)
{
	const struct metronome *metronome = CONTAINER_OF(alarm, struct metronome, alarm);
	struct hit hit;

	hit_init(&hit, metronome->probes, NULL);
	hit_fire(&hit, metronome->probe);
}

static bool is_tick(const struct metronome *metronome)
{
	return text_starts_with(metronome->probe->name.name, "tick-");
}

static void start(struct profile *profile, struct metronome *metronome, struct probes *probes)
{
	uint64_t period_ns = metronome->alarm.period_ns;

	if (is_tick(metronome)) {
		metronome->alarm.due_ns = clock_now_ns(CLOCK_MONOTONIC) + period_ns;
		timers_add(&probes->tasks->timers, &metronome->alarm);
	} else {
		metronome->sampler =
			sampler_create(probes, metronome->probe, period_ns, &profile->spare_clocks);
	}
}

static void observe(void *state, struct probes *probes, const struct occurrence *occurrence)
{
	struct profile *profile = state;

	VECTOR_EACH(metronome, &profile->metronomes) {
		if ((*metronome)->sampler)
			sampler_observe((*metronome)->sampler, occurrence);
		else if (occurrence->kind == OCCURRENCE_RUN_BEGINS &&
			 (*metronome)->probe->routines.count)
			start(profile, *metronome, probes);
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

static void add_metronome(struct profile *profile, struct probes *probes, const char *name)
{
	struct probe_name full = { "profile", "", "", arena_strdup(&probes->table.arena, name) };
	struct metronome *metronome = xcalloc(1, sizeof *metronome);

	metronome->probes = probes;
	metronome->probe = probe_table_add(&probes->table, full, LAYER_TRACER);
	metronome->alarm = (struct alarm){
		.ring = tick,
		.period_ns = parse_period_ns(name),
		.catches_up = true,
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
		add_metronome(profile, match->probes, match->description->name);
	VECTOR_EACH(metronome, &profile->metronomes) {
		TRY(match_enable_among(match, &(*metronome)->probe, 1));
		if ((*metronome)->probe->routines.count && !is_tick(*metronome))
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
		add_metronome(profile, probes, listed_names[i]);
	return profile;
}

static void destroy(void *state)
{
	struct profile *profile = state;

	VECTOR_EACH(metronome, &profile->metronomes) {
		sampler_destroy((*metronome)->sampler);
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
