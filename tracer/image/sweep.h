/* tracer/image/sweep.h: passes over code in the order of its addresses, whatever its flow. */
#pragma once

#include "arch/arch.h"
#include "symbols/object.h"

/* One instruction after another. */
struct sweep {
	const uint8_t *bytes;
	struct range left;
	struct instruction instruction;
};

struct sweep sweep_over(const struct object *object, struct range range);

/* False at the end, and at what cannot be decoded. */
bool sweep_next(struct sweep *sweep);

/* Whether the instruction after it can be the next to run. */
static inline bool instruction_goes_on(const struct instruction *instruction)
{
	return instruction->conditional || instruction->flow == FLOW_ONWARD ||
	       instruction->flow == FLOW_SYSCALL || instruction->flow == FLOW_CALL;
}

/* All the code of a file, a piece at a time. Start with only `object` set. */
struct pieces {
	const struct object *object;
	uint8_t *bytes;
	uint64_t address;
	size_t size;
	size_t size_with_overlap; /* enough to finish an instruction that starts in the piece */
	size_t segment;
	uint64_t done_in_segment;
};

bool pieces_next(struct pieces *pieces);
void pieces_deinit(struct pieces *pieces);

#define AUTO_PIECES __attribute__((cleanup(pieces_deinit)))
