/* dlang/output/flows.h: the flow of each thread, and of each task that has a stack of its own. */
#pragma once

#include "base/map.h"
#include "dlang/output/flow.h"

/* Zeroed but for its listener, it is ready. */
struct flows {
	struct flow_listener listener;
	struct map by_owner;
};

/* flow_advance() on the flow that the record belongs to. */
struct flow_step flows_advance(struct flows *flows, const struct probe *probe,
			       const struct record_header *record, bool has_arrow);

void flows_end_thread(struct flows *flows, uint64_t thread);

/* Ends every call that is still open, and leaves it ready. */
void flows_end_all(struct flows *flows);
