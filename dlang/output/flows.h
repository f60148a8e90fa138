/* dlang/output/flows.h: the flow of each thread, and of each task that has a stack of its own. */
#pragma once

#include "base/map.h"
#include "dlang/output/flow.h"

/* Zeroed but for its listener, it is ready. */
struct flows {
	struct flow_listener listener;
	struct map by_owner;
	uint64_t last_end_ns; /* of a thread */
};

/* flow_advance() on the flow that the record belongs to. Gives that, or NULL if it has ended. */
struct flow *flows_advance(struct flows *flows, const struct probe *probe,
			   const struct record_header *record, bool has_arrow,
			   struct flow_step *step);

/* Its open calls last until `end_ns`, or if that is earlier until its last record. */
void flows_end_thread(struct flows *flows, uint64_t thread, uint64_t end_ns);

/* Ends every call that is still open, and leaves it ready. */
void flows_end_all(struct flows *flows);
