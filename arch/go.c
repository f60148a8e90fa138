/*
 * Go's calling convention, which differs between CPUs only in its registers.
 *
 * A value is taken apart into its numbers and pointers, and each takes the next register of its
 * kind. If they do not all fit, or the value holds an array of several elements, it goes on the
 * stack whole. Results start again from the first registers, and follow the arguments on the stack.
 */
#include "arch/go.h"

enum {
	WORD = 8,
	STACK_OFFSET = 8, /* below the arguments lies a return address, or room for one */
	MOST_STEPS = 1024,
};

struct assignment {
	struct go_convention convention;
	struct placement placement;
	unsigned steps;
};

static bool assign_scalar(struct assignment *assignment, const struct native_type *type,
			  uint64_t offset)
{
	struct go_convention *used = &assignment->convention;
	bool is_float = type->kind == NATIVE_FLOAT;

	if (type->size > WORD || offset > UINT16_MAX ||
	    (is_float ? used->floats == go_registers.float_count
		      : used->integers == go_registers.integer_count))
		return false;
	assignment->placement.parts[assignment->placement.part_count++] = (struct placement_part){
		is_float ? go_registers.first_float + used->floats++
			 : go_registers.integers[used->integers++],
		offset,
		type->size,
	};
	return true;
}

static bool assign(struct assignment *assignment, const struct native_type *type, uint64_t offset)
{
	type = native_type_resolve(type);
	if (++assignment->steps > MOST_STEPS)
		return false;
	if (type->kind == NATIVE_ARRAY)
		return type->count == 0 ||
		       (type->count == 1 && assign(assignment, type->target, offset));
	if (!native_type_is_record(type))
		return assign_scalar(assignment, type, offset);
	for (size_t i = 0; i < type->count; i++)
		if (!assign(assignment, type->members[i].type,
			    offset + type->members[i].bit_offset / 8))
			return false;
	return true;
}

/* Gives the offset of the value among the others. */
static uint64_t take_room(uint64_t *used, const struct native_type *type)
{
	uint64_t offset = align_up(*used, native_type_alignment(type));

	*used = offset + native_type_size(type);
	return offset;
}

struct placement go_convention_next(struct go_convention *convention,
				    const struct native_type *type)
{
	struct assignment assignment = { *convention, { .passing = PASSED_IN_REGISTERS }, 0 };

	if (!convention->uses_registers || native_type_size(type) == 0 ||
	    !assign(&assignment, type, 0))
		return (struct placement){
			.passing = PASSED_ON_STACK,
			.stack_offset = STACK_OFFSET + take_room(&convention->stack_bytes, type),
		};
	*convention = assignment.convention;
	take_room(&convention->spill_bytes, type);
	return assignment.placement;
}

void go_convention_turn(struct go_convention *convention)
{
	*convention =
		(struct go_convention){ convention->uses_registers,
					.stack_bytes = align_up(convention->stack_bytes, WORD) };
}

struct usdt_operand go_word_operand(bool uses_registers, unsigned index)
{
	unsigned in_registers = uses_registers ? go_registers.integer_count : 0;

	if (index < in_registers)
		return usdt_register_operand(go_registers.integers[index]);
	return usdt_stack_operand(STACK_OFFSET + (uint64_t)(index - in_registers) * WORD);
}
