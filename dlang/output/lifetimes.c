/*
 * A build runs thousands of processes, a few at a time. A track for each would show nothing, so a
 * process takes the first lane that is free, and the number of busy lanes is the build's
 * parallelism.
 *
 * A process that was there before the tracing is first heard of at its exec or its exit. The first
 * lane is kept for such a one, which is as a rule the target.
 */
#include "dlang/output/lifetimes.h"

#include "base/clock.h"
#include "base/text.h"

#define LANE_IS_BUSY UINT64_MAX

static const struct probe *enabled_probe(const struct probe_table *probes, const char *name)
{
	VECTOR_EACH(probe, &probes->probes)
		if (text_equal((*probe)->name.provider, "proc") &&
		    text_equal((*probe)->name.name, name))
			return (*probe)->routines.count ? *probe : NULL;
	return NULL;
}

void lifetimes_init(struct lifetimes *lifetimes, const struct probe_table *probes,
		    struct lifetime_listener listener)
{
	*lifetimes = (struct lifetimes){ .listener = listener,
					 .origin_ns = clock_now_ns(CLOCK_MONOTONIC) };
	if (!enabled_probe(probes, "start") || !enabled_probe(probes, "exit"))
		return;
	lifetimes->start = enabled_probe(probes, "start");
	lifetimes->exec = enabled_probe(probes, "exec-success");
	lifetimes->exit = enabled_probe(probes, "exit");
}

static size_t take_lane(struct lifetimes *lifetimes, size_t lane, uint64_t start_ns)
{
	while (lane < lifetimes->lanes.count && lifetimes->lanes.items[lane] > start_ns)
		lane++;
	while (lifetimes->lanes.count <= lane)
		vector_push(&lifetimes->lanes, 0);
	lifetimes->lanes.items[lane] = LANE_IS_BUSY;
	return lane;
}

static struct lifetime *begin(struct lifetimes *lifetimes, uint32_t pid, size_t first_lane,
			      uint64_t start_ns)
{
	struct lifetime *lifetime = xmalloc(sizeof *lifetime);

	*lifetime = (struct lifetime){ .pid = pid,
				       .lane = take_lane(lifetimes, first_lane, start_ns),
				       .start_ns = start_ns };
	map_put(&lifetimes->by_pid, pid, lifetime);
	return lifetime;
}

static void destroy(struct lifetime *lifetime)
{
	buffer_deinit(&lifetime->command);
	buffer_deinit(&lifetime->remarks);
	free(lifetime);
}

static void end(struct lifetimes *lifetimes, struct lifetime *lifetime, uint64_t end_ns)
{
	lifetimes->listener.ended(lifetimes->listener.context, lifetime, end_ns);
	lifetimes->lanes.items[lifetime->lane] = end_ns;
	map_remove(&lifetimes->by_pid, lifetime->pid);
	destroy(lifetime);
}

/* The lifetime that a record belongs to, which it may begin. */
static struct lifetime *lifetime_of(struct lifetimes *lifetimes, const struct record_header *record)
{
	struct lifetime *lifetime = map_get(&lifetimes->by_pid, record->pid);
	bool is_start = record->probe_id == lifetimes->start->id;
	bool is_exit = record->probe_id == lifetimes->exit->id;

	if (!lifetime) {
		lifetime = begin(lifetimes, record->pid, is_start,
				 is_exit ? lifetimes->origin_ns : record->timestamp);
		lifetime->is_fork = is_start;
	} else if (!is_start && !is_exit && lifetime->is_fork) {
		lifetime->is_fork = false;
		buffer_truncate(&lifetime->command, 0);
	} else if (!is_start && !is_exit) {
		size_t lane = lifetime->lane;

		end(lifetimes, lifetime, record->timestamp);
		lifetime = begin(lifetimes, record->pid, lane, record->timestamp);
	}
	return lifetime;
}

bool lifetimes_take(struct lifetimes *lifetimes, const struct record_header *record,
		    const struct buffer *printed, size_t command_length)
{
	uint32_t id = record->probe_id;

	if (!lifetimes->start || (id != lifetimes->start->id && id != lifetimes->exit->id &&
				  !(lifetimes->exec && id == lifetimes->exec->id)))
		return false;

	/* Only the first record of a firing counts, or a second clause would be a second life. */
	if (record->thread == lifetimes->last.thread && record->firing == lifetimes->last.firing)
		return false;
	lifetimes->last = *record;

	struct lifetime *lifetime = lifetime_of(lifetimes, record);
	if (lifetime->command.length == 0)
		buffer_append(&lifetime->command, buffer_text(printed), command_length);
	buffer_append(&lifetime->remarks, buffer_text(printed) + command_length,
		      printed->length - command_length);
	if (id == lifetimes->exit->id)
		end(lifetimes, lifetime, record->timestamp);
	return true;
}

void lifetimes_end_all(struct lifetimes *lifetimes)
{
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	MAP_EACH(entry, &lifetimes->by_pid)
		lifetimes->listener.ended(lifetimes->listener.context, entry->value, now_ns);
}

void lifetimes_deinit(struct lifetimes *lifetimes)
{
	MAP_EACH(entry, &lifetimes->by_pid)
		destroy(entry->value);
	map_deinit(&lifetimes->by_pid);
	vector_deinit(&lifetimes->lanes);
}
