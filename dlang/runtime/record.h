/*
 * dlang/runtime/record.h: what a clause has to say, in binary. Only dlang/output/ makes text of it.
 *
 *	header | action's index | its packed values | action's index | ...
 */
#pragma once

#include "dlang/runtime/machine.h"

/* The parts of a header that cost something to learn. */
enum record_detail { RECORD_CPU = 1 << 0, RECORD_TIME = 1 << 1, RECORD_TASK = 1 << 2 };

struct record_header {
	uint32_t size; /* the header included */
	uint32_t probe_id, clause_number;
	uint32_t pid, tid;
	uint16_t cpu, is_speculative;
	union {
		uint32_t speculation;
		uint32_t position; /* once it is emitted, its host may number it */
	};
	uint32_t callee;
	uint64_t timestamp, frame;

	/* Together these tell one firing from every other. */
	uint64_t thread, firing;
};

/* Each begins the clause's record, if that has not been done. */
void record_begin(struct machine *machine);
void record_action(struct machine *machine, const struct operation *instruction,
		   const uint64_t *registers);
void record_divert(struct machine *machine, uint64_t speculation);

/* For a record that was begun. */
void record_emit(struct machine *machine);
