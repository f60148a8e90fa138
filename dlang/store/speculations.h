/* dlang/store/speculations.h: records held back until a script commits or discards them. */
#pragma once

#include "base/vector.h"
#include "dlang/store/queue.h"

struct speculation {
	struct record_queue records;
	bool is_active;
};

/* Zeroed but for its limit, it is ready. */
struct speculations {
	uint64_t limit;
	VECTOR(struct speculation) buffers; /* ID 1 is the first */
	size_t first_idle;                  /* none before this index is idle */
};

void speculations_deinit(struct speculations *speculations);

/* An ID from 1 to the limit, or 0 if all are in use. */
uint32_t speculations_acquire(struct speculations *speculations);

/* NULL unless the ID is in use. */
struct record_queue *speculations_find(const struct speculations *speculations, uint64_t id);

/* For an ID in use. Drops its records. */
void speculations_release(struct speculations *speculations, uint64_t id);
