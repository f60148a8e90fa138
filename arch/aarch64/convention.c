/*
 * The procedure call standard for aarch64.
 *
 * Up to four floating-point numbers or vectors of one size, alone or as all that a struct holds,
 * take a vector register each. Anything else of up to 16 bytes takes one or two of x0-x7, and what
 * is larger is copied by the caller and passed by address. Once a value has not fitted in its kind
 * of register, no later one uses that kind.
 */
#include "arch/convention.h"

enum { X0 = 0, V0 = 64, ARGUMENT_REGISTERS = 8 };
enum { WORD = 8, TWO_WORDS = 16, MOST_SCALARS = 64, MOST_ELEMENTS = 4 };

/* The size of each element if the value goes in vector registers, else 0. */
static uint64_t homogeneous_element(const struct native_type *type)
{
	struct native_scalar scalars[MOST_SCALARS];
	uint64_t size = native_type_size(type);
	uint64_t covered = 0;
	size_t count;

	if (type->is_pinned || !native_type_flatten(type, scalars, MOST_SCALARS, &count) || !count)
		return 0;
	for (const struct native_scalar *scalar = scalars; scalar < scalars + count; scalar++) {
		bool is_short_vector = scalar->type->is_vector && scalar->size >= WORD;

		if ((scalar->type->kind != NATIVE_FLOAT && !is_short_vector) ||
		    scalar->type->kind != scalars->type->kind || scalar->size != scalars->size ||
		    scalar->offset > covered)
			return 0;
		covered = GREATER(covered, scalar->offset + scalar->size);
	}

	bool fits = scalars->size <= TWO_WORDS && size <= MOST_ELEMENTS * scalars->size;
	return fits && covered == size ? scalars->size : 0;
}

/* Takes one register from `first + *used` on for each `step` bytes, or else the stack. */
static struct placement take(struct convention *convention, unsigned first, unsigned *used,
			     uint64_t size, uint64_t step, uint64_t alignment)
{
	struct placement placement = { .passing = PASSED_IN_REGISTERS };

	if (*used + (size + step - 1) / step > ARGUMENT_REGISTERS) {
		uint64_t offset = align_up(convention->stack_bytes, alignment);

		*used = ARGUMENT_REGISTERS;
		convention->stack_bytes = offset + size;
		return (struct placement){ .passing = PASSED_ON_STACK, .stack_offset = offset };
	}
	for (uint64_t offset = 0; offset < size; offset += step)
		placement.parts[placement.part_count++] =
			(struct placement_part){ first + (*used)++, offset,
						 LESSER(size - offset, step) };
	return placement;
}

/* The address for a large result travels in x8, which no argument uses. */
struct convention convention_start(UNUSED const struct native_type *result)
{
	return (struct convention){ 0 };
}

struct placement convention_next_argument(struct convention *convention,
					  const struct native_type *type)
{
	type = native_type_resolve(type);
	convention->lost |= type->is_opaque && !type->is_pinned;
	if (convention->lost)
		return (struct placement){ .passing = PASSED_UNKNOWN };

	uint64_t size = native_type_size(type);
	uint64_t alignment = native_type_alignment(type) > WORD ? TWO_WORDS : WORD;
	uint64_t element = homogeneous_element(type);
	unsigned *general = &convention->general_registers;
	if (element)
		return take(convention, V0, &convention->vector_registers, size, element,
			    alignment);
	if (size > TWO_WORDS || type->is_pinned) {
		struct placement address = take(convention, X0, general, WORD, WORD, WORD);

		address.by_address = true;
		return address;
	}
	*general = align_up(*general, alignment / WORD);
	return take(convention, X0, general, size, WORD, alignment);
}

struct placement convention_result(const struct native_type *type)
{
	struct convention fresh = { 0 };
	struct placement placement = convention_next_argument(&fresh, type);

	/* A function need not keep x8, so at its exit nothing says where a large result went. */
	return placement.by_address ? (struct placement){ .passing = PASSED_UNKNOWN } : placement;
}
