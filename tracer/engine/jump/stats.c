#include "tracer/engine/jump/stats.h"

#include <inttypes.h>
#include <string.h>

#include "base/sink.h"
#include "dlang/options.h"
#include "symbols/object.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"

enum { ADDRESS_BITS = 44 };

const char stats_not_hot[] = "it never got hot";
const char stats_hook_waits[] = "it is one of the tracer's own hooks, and need not jump";

struct site_note {
	const struct image *image;
	uint64_t linked_address;
	const char *purpose;
	unsigned orders;    /* of its triggers, as a mask */
	const char *reason; /* NULL for a jump */
	bool is_listed;
};

struct note_list {
	VECTOR_FIELDS(const struct site_note *);
};

void stats_deinit(struct stats *stats)
{
	MAP_EACH(entry, &stats->sites)
		free(entry->value);
	map_deinit(&stats->sites);
}

void stats_note_trap(struct jump_engine *engine, const struct site *site, const char *reason)
{
	struct map *sites = &engine->engines->stats.sites;
	const struct image *image = site->module->image;
	uint64_t linked_address = site->address - site->module->bias;
	uint64_t key = (uint64_t)image->index << ADDRESS_BITS ^ linked_address;

	if (!engine->probes->options->stats || site_triggers(site)->count == 0)
		return;
	if (!map_get(sites, key))
		map_put(sites, key, xmalloc(sizeof(struct site_note)));

	struct site_note *note = map_get(sites, key);
	*note = (struct site_note){
		.image = image,
		.linked_address = linked_address,
		.purpose = vector_last(site_triggers(site)).kind->name,
		.reason = reason,
		.is_listed = reason != engine->refusal && reason != stats_not_hot &&
			     reason != stats_hook_waits,
	};
	VECTOR_EACH(trigger, site_triggers(site))
		note->orders |= 1U << trigger->kind->order;
}

void stats_note_jump(struct jump_engine *engine, const struct site *site)
{
	stats_note_trap(engine, site, NULL);
}

void stats_note_calls(struct jump_engine *engine, const char *reason)
{
	engine->engines->stats.has_tried_calls = true;
	engine->engines->stats.calls_refusal = reason;
}

void stats_add_trap(struct stats *stats, uint64_t length_ns)
{
	stats->trap_hits++;
	stats->trap_ns += length_ns;
}

void stats_add_tally(struct stats *stats, struct agent_tally tally)
{
	stats->jumps.hits += tally.hits;
	stats->jumps.timed_hits += tally.timed_hits;
	stats->jumps.timed_ns += tally.timed_ns;
}

static size_t count_sites(const struct stats *stats, unsigned orders, bool jumps)
{
	size_t count = 0;

	MAP_EACH(entry, &stats->sites) {
		const struct site_note *note = entry->value;

		count += note->orders & orders && !note->reason == jumps;
	}
	return count;
}

static void report_engine(const struct log *log, const struct stats *stats, bool jumps)
{
	AUTO_BUFFER struct buffer line = { 0 };
	uint64_t timed_hits = jumps ? stats->jumps.timed_hits : stats->trap_hits;
	uint64_t timed_ns = jumps ? stats->jumps.timed_ns : stats->trap_ns;
	size_t sites = count_sites(stats, ~0U, jumps);

	buffer_printf(&line, "%s: %zu site%s, %" PRIu64 " hits", jumps ? "jumps" : "traps", sites,
		      sites == 1 ? "" : "s", jumps ? stats->jumps.hits : stats->trap_hits);
	if (timed_hits > 0)
		buffer_printf(&line, ", %" PRIu64 " ns each in the %s", timed_ns / timed_hits,
			      jumps ? "target" : "tracer, besides the stop");
	if (jumps)
		buffer_printf(&line, ", %" PRIu64 " bailed out to the tracer", stats->bail_outs);
	if (jumps && stats->stack_misses)
		buffer_printf(&line, ", %" PRIu64 " missed the stack table", stats->stack_misses);
	log_message(log, "%s", buffer_text(&line));
}

static void report_shares(const struct log *log, const struct stats *stats)
{
	static const char *const names[] = {
		[ORDER_HOOK] = "hooks",
		[ORDER_ENTRY] = "entries",
		[ORDER_INSTRUCTION] = "instructions",
		[ORDER_EXIT] = "exits",
	};

	for (unsigned order = 0; order < COUNT_OF(names); order++) {
		size_t jumps = count_sites(stats, 1U << order, true);
		size_t all = jumps + count_sites(stats, 1U << order, false);

		if (names[order] && all > 0)
			log_message(log, "%s: %zu of %zu jump (%.1f%%)", names[order], jumps, all,
				    100.0 * (double)jumps / (double)all);
	}
}

static int compare_notes(const void *first, const void *second)
{
	const struct site_note *a = *(const struct site_note *const *)first;
	const struct site_note *b = *(const struct site_note *const *)second;
	int order = strcmp(a->reason, b->reason);

	if (order == 0)
		order = COMPARE(a->image->index, b->image->index);
	return order ? order : COMPARE(a->linked_address, b->linked_address);
}

static void report_site(const struct log *log, const struct site_note *note)
{
	const struct symbol *symbol = object_symbol_at(note->image->object, note->linked_address);

	log_message(log, "    %s`%s+%#" PRIx64 " (%s)", note->image->name,
		    symbol ? symbol->name : "",
		    note->linked_address - (symbol ? symbol->address : 0), note->purpose);
}

static void report_reasons(const struct log *log, const struct stats *stats)
{
	AUTO_VECTOR struct note_list traps = { 0 };

	MAP_EACH(entry, &stats->sites)
		if (((const struct site_note *)entry->value)->reason)
			vector_push(&traps, entry->value);
	vector_sort(&traps, compare_notes);
	for (size_t first = 0, end = 0; first < traps.count; first = end) {
		const char *reason = traps.items[first]->reason;

		while (end < traps.count && strcmp(traps.items[end]->reason, reason) == 0)
			end++;
		log_message(log, "%zu stayed %s: %s", end - first,
			    end - first == 1 ? "a trap" : "traps", reason);
		for (size_t i = first; i < end; i++)
			if (traps.items[i]->is_listed)
				report_site(log, traps.items[i]);
	}
}

void stats_report(const struct stats *stats, const struct log *log)
{
	report_engine(log, stats, false);
	report_engine(log, stats, true);
	report_shares(log, stats);
	report_reasons(log, stats);
	if (stats->calls_refusal)
		log_message(log, "every system call stops its thread: %s", stats->calls_refusal);
	else if (stats->has_tried_calls)
		log_message(log, "system calls are seen by hooks");
}
