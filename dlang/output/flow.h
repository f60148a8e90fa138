/* dlang/output/flow.h: the calls that one thread or task is in, as far as its records show. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "dlang/probe.h"
#include "dlang/runtime/record.h"

enum flow_arrow { ARROW_NONE, ARROW_ENTRY, ARROW_RETURN };

/* By the probe's name: `entry` or `*-entry`, `return` or `*-return`. */
enum flow_arrow flow_arrow_of(const struct probe *probe);

/* Its function, or for a probe that has none its own name. */
const char *flow_call_name(const struct probe *entry);

struct open_call {
	const struct probe *probe; /* its entry */
	uint64_t frame;            /* 0 for a system call or a USDT probe */
	uint64_t start_ns;
	size_t depth;

	/* Kept by slower.c. */
	struct buffer held;
	uint64_t dropped_records;
	bool is_shown;
};

/* Where a record stands in the flow. */
struct flow_step {
	enum flow_arrow arrow;
	size_t depth;
	const struct probe *caller; /* of an entry, if that is known */
	bool is_timed;              /* a return whose entry was seen */
	bool lacks_entry;           /* any record of a return whose entry was not */
	bool ends_shown_call;       /* a return whose entry --slower has shown */
	uint64_t elapsed_ns;
};

struct flow;

/* Is told of each call as it returns or is found to have been abandoned. True if it is shown. */
struct flow_listener {
	bool (*call_ended)(void *context, struct flow *flow, struct open_call *call);
	void *context;
};

struct flow {
	VECTOR(struct open_call) calls;
	struct flow_listener listener;
	uint64_t now_ns;

	/* Kept by flows.c. */
	uint32_t pid, tid; /* a task has its own number for a tid */
	uint32_t task;     /* the one that this thread last ran, or 0 */
};

/*
 * When several clauses record for one firing, only the first at an entry and the last at a return
 * get the arrow: the caller says whether this is one of those.
 */
struct flow_step flow_advance(struct flow *flow, const struct probe *probe,
			      const struct record_header *record, bool has_arrow);

/* Ends the calls that are still open. */
void flow_deinit(struct flow *flow);
