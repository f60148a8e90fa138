/* dlang/output/faults.h: reports of what goes wrong in clauses, which must not become a flood. */
#pragma once

#include "base/vector.h"
#include "dlang/compile/read/source.h"

/* What has gone wrong, and where in a script. */
struct fault_origin {
	const char *kind; /* such as "invalid address"; it is borrowed for the run */
	struct position position;
};

struct fault_tally {
	struct fault_origin origin;
	uint64_t count;
};

/* A zeroed one is ready but for its log. */
struct fault_log {
	const struct log *log;
	VECTOR(struct fault_tally) tallies;
};

void fault_log_deinit(struct fault_log *faults);

/* The first few faults of each origin are reported with their text, and all are counted. */
void fault_log_report(struct fault_log *faults, const struct probe *probe, uint32_t clause_number,
		      struct fault_origin origin, const char *text);

/* Gives the count for each origin of which some faults were not reported. */
void fault_log_sum_up(const struct fault_log *faults);
