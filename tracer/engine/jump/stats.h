/* tracer/engine/jump/stats.h: the account that -x stats gives. */
#pragma once

#include "base/map.h"
#include "tracer/engine/jump/agent/shared.h"

struct jump_engine;
struct log;
struct site;

/* Zeroed at first. */
struct stats {
	struct map sites; /* by file and address, so that all processes count as one */
	uint64_t trap_hits, trap_ns;
	struct agent_tally jumps;
	uint64_t bail_outs;
	uint64_t stack_misses;

	/* Of the latest try to do without a stop at every system call. */
	bool has_tried_calls;
	const char *calls_refusal;
};

/* Reasons that are too common to list the sites of. */
extern const char stats_not_hot[], stats_hook_waits[];

void stats_deinit(struct stats *stats);

/* The latest note on a site replaces any earlier one. The reason is a static string. */
void stats_note_trap(struct jump_engine *engine, const struct site *site, const char *reason);
void stats_note_jump(struct jump_engine *engine, const struct site *site);

/* Why threads go on stopping at every system call; or NULL. */
void stats_note_calls(struct jump_engine *engine, const char *reason);

void stats_add_trap(struct stats *stats, uint64_t length_ns);
void stats_add_tally(struct stats *stats, struct agent_tally tally);

void stats_report(const struct stats *stats, const struct log *log);
