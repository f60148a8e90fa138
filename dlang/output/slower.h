/* dlang/output/slower.h: --slower, which shows only the records of calls that took long. */
#pragma once

#include "dlang/output/output.h"

struct slower {
	const struct options *options;
	void (*show)(void *context, struct event *event);
	void *context;

	uint64_t shown_calls;
	uint64_t dropped_records; /* of calls that were shown */
};

/*
 * Shows a record of a call, keeps it for later or drops it. `flow` is the one that the record has
 * just advanced, which after a return may be NULL.
 */
void slower_take(struct slower *slower, struct flow *flow, struct event *event);

/* For each call, before it leaves its flow. True if it is shown. */
bool slower_end_call(struct slower *slower, struct flow *flow, struct open_call *call);

/* Says what was left out, once all calls have ended. */
void slower_sum_up(const struct slower *slower, const struct log *log);
