/* tracer/image/state.h: what is known of all the registers at one place in a function. */
#pragma once

#include "arch/effect.h"
#include "tracer/image/outline.h"

struct state {
	struct abstract_value registers[EFFECT_PC + 1];
	int compared; /* the register whose comparison with `limit` set the flags, if any */
	uint64_t limit;
};

void state_at_entry(struct state *out);

/* Also notes in the outline the addresses that the instruction takes or reads. */
void state_apply(struct state *state, const struct effect *effect, struct outline *outline);

/* Narrows the state to one of the two ways that a conditional jump can go. */
void state_assume(struct state *state, enum effect_test test, bool taken);

/* Widens the state to cover `other` too, and says whether that changed it. */
bool state_join(struct state *state, const struct state *other);

static inline struct abstract_value state_stack(const struct state *state)
{
	return state->registers[EFFECT_STACK_POINTER];
}

void state_move_stack(struct state *state, int change);
