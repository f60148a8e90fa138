#include "tracer/image/state.h"

#include "tracer/image/outline.h"
#include "tracer/image/table.h"
#include "tracer/image/value.h"

void state_at_entry(struct state *out)
{
	for (size_t i = 0; i < COUNT_OF(out->registers); i++)
		out->registers[i] = value_unknown;
	out->registers[EFFECT_STACK_POINTER] = value_constant(0, ORIGIN_STACK);
	out->compared = EFFECT_NO_REGISTER;
	out->limit = 0;
}

void state_move_stack(struct state *state, int change)
{
	state->registers[EFFECT_STACK_POINTER] =
		value_add(state_stack(state), value_constant((uint64_t)change, ORIGIN_NONE));
}

static struct abstract_value sum_of(const struct state *state, const struct effect *effect)
{
	struct abstract_value sum = value_constant(
		effect->displacement, effect->is_pc_relative ? ORIGIN_FILE : ORIGIN_NONE);

	/* (%rax,%rax,2) is a multiple of one value, and no sum of two. */
	bool is_multiple = effect->base == effect->index && effect->index_size == 8;

	if (effect->base != EFFECT_NO_REGISTER && !is_multiple)
		sum = value_add(sum, state->registers[effect->base]);
	if (effect->index == EFFECT_NO_REGISTER)
		return sum;

	struct abstract_value index =
		value_extend(state->registers[effect->index], effect->index_size);
	return value_add(sum, value_scale(index, effect->scale + is_multiple));
}

static void note_address(struct outline *outline, uint64_t address, enum mark mark)
{
	if (outline_part_at(outline, address))
		outline_mark(outline, address, mark);
	else
		vector_push(&outline->mentions, address);
}

static struct abstract_value result_of(const struct state *state, const struct effect *effect,
				       struct outline *outline)
{
	struct abstract_value base =
		effect->base == EFFECT_NO_REGISTER ? value_unknown : state->registers[effect->base];

	if (effect->kind == EFFECT_MASK && (int64_t)effect->displacement >= 0)
		return value_mask(effect->displacement);
	if (effect->kind == EFFECT_MASK || effect->kind == EFFECT_LOWER)
		return value_lower(base);

	struct abstract_value sum = sum_of(state, effect);
	bool is_address = outline_is_address(outline, sum);

	if (effect->kind == EFFECT_COMPUTE) {
		if (is_address && !effect->is_page)
			note_address(outline, sum.base, MARK_MENTIONED);
		return value_extend(sum, effect->size);
	}
	if (!is_address)
		return value_extend(value_unknown, effect->size);
	note_address(outline, sum.base, MARK_DATA);
	return value_load(sum, effect->size);
}

void state_apply(struct state *state, const struct effect *effect, struct outline *outline)
{
	bool has_result = effect->kind != EFFECT_OTHER && effect->kind != EFFECT_COMPARE;
	struct abstract_value result =
		has_result ? result_of(state, effect, outline) : value_unknown;
	uint64_t written = effect->clobbered;

	if (effect->stored_number &&
	    outline_is_address(outline, value_constant(effect->stored_number, ORIGIN_NONE)))
		note_address(outline, effect->stored_number, MARK_MENTIONED);
	if (effect->stack_change)
		state_move_stack(state, effect->stack_change);
	for (uint32_t left = effect->clobbered; left; left &= left - 1)
		state->registers[__builtin_ctz(left)] = value_unknown;
	if (effect->destination != EFFECT_NO_REGISTER) {
		state->registers[effect->destination] = result;
		written |= UINT64_C(1) << effect->destination;
	}

	if (effect->kind == EFFECT_COMPARE) {
		state->compared = effect->base;
		state->limit = effect->displacement;
	} else if (!effect->keeps_flags ||
		   (state->compared != EFFECT_NO_REGISTER && written >> state->compared & 1)) {
		state->compared = EFFECT_NO_REGISTER;
	}
}

void state_assume(struct state *state, enum effect_test test, bool taken)
{
	bool is_at_most = test == (taken ? TEST_BELOW_OR_EQUAL : TEST_ABOVE);
	bool is_below = test == (taken ? TEST_BELOW : TEST_ABOVE_OR_EQUAL);

	if (state->compared == EFFECT_NO_REGISTER || !(is_at_most || is_below))
		return;

	struct abstract_value *value = &state->registers[state->compared];
	if (value->origin == ORIGIN_NONE && !value_is_constant(*value))
		*value = value_below(state->limit + is_at_most);
}

bool state_join(struct state *state, const struct state *other)
{
	bool changed = false;

	for (size_t i = 0; i < EFFECT_PC; i++)
		changed |= value_join(&state->registers[i], &other->registers[i]);

	if (state->compared != EFFECT_NO_REGISTER &&
	    (state->compared != other->compared || state->limit != other->limit)) {
		state->compared = EFFECT_NO_REGISTER;
		changed = true;
	}
	return changed;
}
