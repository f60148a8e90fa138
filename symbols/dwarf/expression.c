/*
 * DWARF expressions, which say both where a variable is and how to unwind a frame.
 *
 * The stack holds 64-bit integers. Its top may be the bits of a floating-point number, which can be
 * converted but not computed with. What is beyond us counts as optimised out, which is better than
 * a wrong value.
 */
#include "symbols/dwarf/expression.h"

#include <string.h>

#include "base/bits.h"
#include "symbols/dwarf/reader.h"

enum { STACK_DEPTH = 64, MOST_STEPS = 1000, BRANCH_SIZE = 3 };

struct stack_machine {
	const struct expression *expression;
	const struct expression_setting *setting;
	uint64_t *stack; /* with room for STACK_DEPTH values */
	size_t depth;
	size_t next;       /* the index of an operation */
	size_t float_size; /* of the top; 0 if that is an integer */
	bool is_over;
	struct spot spot; /* once it is over */
};

static void conclude(struct stack_machine *run, struct spot spot)
{
	if (!run->is_over)
		run->spot = spot;
	run->is_over = true;
}

static void give_up(struct stack_machine *run)
{
	conclude(run, (struct spot){ .kind = SPOT_NOWHERE });
}

static void push(struct stack_machine *run, uint64_t value)
{
	if (run->depth == STACK_DEPTH || run->float_size)
		give_up(run);
	else
		run->stack[run->depth++] = value;
}

static uint64_t peek(struct stack_machine *run, uint64_t down)
{
	if (down < run->depth)
		return run->stack[run->depth - 1 - down];
	give_up(run);
	return 0;
}

static uint64_t pop(struct stack_machine *run)
{
	uint64_t top = peek(run, 0);

	run->depth -= run->depth > 0;
	return top;
}

/* --- The machine --- */

static uint64_t register_value(struct stack_machine *run, uint64_t number)
{
	const struct machine_view *machine = run->setting->machine;
	uint8_t bytes[WIDEST_REGISTER] = { 0 };
	uint64_t value;

	if (!machine->read_register(machine->context, number, bytes))
		give_up(run);
	memcpy(&value, bytes, sizeof value);
	return value;
}

static void dereference(struct stack_machine *run, uint64_t size)
{
	const struct machine_view *machine = run->setting->machine;
	uint64_t address = pop(run);
	uint64_t value = 0;

	if (size > sizeof value)
		give_up(run);
	else if (!machine->read_memory(machine->context, address, &value, size))
		conclude(run, (struct spot){ SPOT_FAULT, .number = address });
	push(run, value);
}

/* The setting lacks whatever would let the inner expression lead back to the outer. */
static uint64_t inner_value(struct stack_machine *run, const struct expression *inner,
			    struct expression_setting setting)
{
	struct spot spot = inner ? expression_evaluate(inner, &setting) : (struct spot){ 0 };

	if (spot.kind == SPOT_REGISTER)
		return register_value(run, spot.number);
	if (spot.kind == SPOT_FAULT)
		conclude(run, spot);
	else if (spot.kind != SPOT_MEMORY && spot.kind != SPOT_NUMBER)
		give_up(run);
	return spot.number;
}

static uint64_t frame_value(struct stack_machine *run, bool of_base)
{
	struct expression_setting setting = { .machine = run->setting->machine };

	if (!of_base && run->setting->known_frame_address)
		return *run->setting->known_frame_address;
	if (!of_base)
		return inner_value(run, run->setting->frame_address, setting);
	setting.frame_address = run->setting->frame_address;
	return inner_value(run, run->setting->frame_base, setting);
}

static bool is_typed_register(const Dwarf_Op *operation)
{
	return operation->atom == DW_OP_regval_type || operation->atom == DW_OP_GNU_regval_type;
}

bool expression_names_register(const Dwarf_Op *operation, unsigned *number)
{
	bool is_numbered = operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31;

	*number = is_numbered ? (unsigned)operation->atom - DW_OP_reg0 : operation->number;
	return is_numbered || operation->atom == DW_OP_regx || is_typed_register(operation);
}

bool expression_register(struct expression *expression, unsigned *number)
{
	return dwarf_getlocation(&expression->attribute, &expression->operations,
				 &expression->count) == 0 &&
	       expression->count == 1 && expression_names_register(expression->operations, number);
}

/* libdw looks for such an operand in the compilation unit, which a rule for a frame lacks. */
static bool find_operand(const struct expression *expression, const Dwarf_Op *operation,
			 Dwarf_Attribute *out)
{
	Dwarf_Attribute attribute = expression->attribute;

	return attribute.cu && dwarf_getlocation_attr(&attribute, operation, out) == 0;
}

bool expression_address(const struct expression *expression, const Dwarf_Op *operation,
			uint64_t *out)
{
	Dwarf_Attribute indexed;

	if (operation->atom == DW_OP_addr) {
		*out = operation->number;
		return true;
	}
	return (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index) &&
	       find_operand(expression, operation, &indexed) && dwarf_formaddr(&indexed, out) == 0;
}

/* --- Typed values --- */

struct base_type {
	uint64_t size, encoding;
};

static struct base_type type_named_by(struct stack_machine *run, const Dwarf_Attribute *expression,
				      const Dwarf_Op *operation)
{
	Dwarf_Attribute attribute = *expression;
	struct base_type type = { 0 };
	Dwarf_Die die;

	if (attribute.cu && dwarf_getlocation_die(&attribute, operation, &die) == 0)
		type = (struct base_type){ die_number(&die, DW_AT_byte_size, 0),
					   die_number(&die, DW_AT_encoding, 0) };
	if (type.size >= (type.encoding == DW_ATE_float ? sizeof(float) : 1) &&
	    type.size <= sizeof(uint64_t))
		return type;
	give_up(run);
	return (struct base_type){ sizeof(uint64_t), DW_ATE_unsigned };
}

static void push_typed(struct stack_machine *run, uint64_t bits, struct base_type type)
{
	bool is_signed = type.encoding == DW_ATE_signed || type.encoding == DW_ATE_signed_char;

	push(run, is_signed ? (uint64_t)sign_extend(bits, 8 * type.size)
			    : zero_extend(bits, 8 * type.size));
	run->float_size = type.encoding == DW_ATE_float ? type.size : 0;
}

union number {
	uint64_t bits;
	float single;
	double real;
};

static union number convert_float(struct stack_machine *run, union number number,
				  struct base_type to)
{
	double real = run->float_size == sizeof(float) ? number.single : number.real;

	if (to.encoding == DW_ATE_float && to.size == sizeof(float))
		number.single = (float)real;
	else if (to.encoding == DW_ATE_float)
		number.real = real;
	else if (real > (double)INT64_MIN && real < (double)INT64_MAX)
		number.bits = (int64_t)real;
	else
		give_up(run);
	return number;
}

static void convert(struct stack_machine *run, const Dwarf_Op *operation)
{
	struct base_type type = { sizeof(uint64_t), DW_ATE_unsigned }; /* the stack's own */
	union number number = { pop(run) };

	if (operation->number)
		type = type_named_by(run, &run->expression->attribute, operation);
	if (run->float_size)
		number = convert_float(run, number, type);
	else if (type.encoding == DW_ATE_float)
		give_up(run); /* the stack has forgotten whether the integer has a sign */
	run->float_size = 0;
	push_typed(run, number.bits, type);
}

/* What a register held when the function was entered. Later on, only the caller can tell. */
static void push_entry_value(struct stack_machine *run, const Dwarf_Op *operation)
{
	const struct machine_view *machine = run->setting->machine;
	struct expression inner;
	uint64_t value = 0;
	unsigned number;

	if (!find_operand(run->expression, operation, &inner.attribute) ||
	    !expression_register(&inner, &number))
		return give_up(run);
	if (run->setting->at_entry)
		value = register_value(run, number);
	else if (!machine->recall_register ||
		 !machine->recall_register(machine->context, number, &value))
		give_up(run);

	if (is_typed_register(inner.operations))
		push_typed(run, value, type_named_by(run, &inner.attribute, inner.operations));
	else
		push(run, value);
}

/* --- Arithmetic --- */

static bool compute_pair(unsigned atom, uint64_t a, uint64_t b, uint64_t *out)
{
	int64_t left = (int64_t)a;
	int64_t right = (int64_t)b;

	/* clang-format off */
	switch (atom) {
	case DW_OP_plus:  *out = a + b; return true;
	case DW_OP_minus: *out = a - b; return true;
	case DW_OP_mul:   *out = a * b; return true;
	case DW_OP_div:   *out = right == -1 ? -a : (uint64_t)(b ? left / right : 0); return b != 0;
	case DW_OP_mod:   *out = b ? a % b : 0; return b != 0;
	case DW_OP_and:   *out = a & b; return true;
	case DW_OP_or:    *out = a | b; return true;
	case DW_OP_xor:   *out = a ^ b; return true;
	case DW_OP_shl:   *out = b < 64 ? a << b : 0; return true;
	case DW_OP_shr:   *out = b < 64 ? a >> b : 0; return true;
	case DW_OP_shra:  *out = left >> LESSER(b, 63); return true;
	case DW_OP_eq:    *out = left == right; return true;
	case DW_OP_ne:    *out = left != right; return true;
	case DW_OP_lt:    *out = left < right; return true;
	case DW_OP_le:    *out = left <= right; return true;
	case DW_OP_gt:    *out = left > right; return true;
	case DW_OP_ge:    *out = left >= right; return true;
	default:          return false;
	}
	/* clang-format on */
}

static void compute(struct stack_machine *run, const Dwarf_Op *operation)
{
	uint64_t top = pop(run);
	uint64_t result = 0;

	if (operation->atom == DW_OP_plus_uconst)
		result = top + operation->number;
	else if (operation->atom == DW_OP_not)
		result = ~top;
	else if (operation->atom == DW_OP_neg || operation->atom == DW_OP_abs)
		result = operation->atom == DW_OP_neg || (int64_t)top < 0 ? -top : top;
	else if (!compute_pair(operation->atom, pop(run), top, &result))
		give_up(run);
	push(run, result);
}

/* Moves the top of the stack below the `count - 1` values under it. */
static void sink_top(struct stack_machine *run, size_t count)
{
	if (run->depth < count)
		return give_up(run);

	uint64_t *lowest = &run->stack[run->depth - count];
	uint64_t top = peek(run, 0);
	memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
	*lowest = top;
}

/* libdw starts a rule for a frame with an operation of its own making, at offset -1. */
static void branch(struct stack_machine *run, const Dwarf_Op *operation)
{
	int64_t target = (int64_t)operation->offset + BRANCH_SIZE + (int16_t)operation->number;

	run->next = 0;
	while (run->next < run->expression->count &&
	       (int64_t)run->expression->operations[run->next].offset < target)
		run->next++;
}

static void conclude_with_bytes(struct stack_machine *run, const Dwarf_Op *operation)
{
	struct spot spot = { .kind = SPOT_BYTES };
	Dwarf_Attribute value;

	if (!find_operand(run->expression, operation, &value) ||
	    dwarf_formblock(&value, &spot.bytes) != 0)
		give_up(run);
	conclude(run, spot);
}

/* The operations that come in runs of 32, and those that push an address. */
static bool step_numbered(struct stack_machine *run, const Dwarf_Op *operation)
{
	unsigned atom = operation->atom;
	uint64_t address;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		push(run, atom - DW_OP_lit0);
	else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		push(run, operation->number);
	else if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
		conclude(run, (struct spot){ SPOT_REGISTER, .number = atom - DW_OP_reg0 });
	else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		push(run, register_value(run, atom - DW_OP_breg0) + operation->number);
	else if (expression_address(run->expression, operation, &address))
		push(run, address + run->setting->machine->bias);
	else
		return false;
	return true;
}

static void step(struct stack_machine *run, const Dwarf_Op *operation)
{
	switch (operation->atom) {
	case DW_OP_regx:
		return conclude(run, (struct spot){ SPOT_REGISTER, .number = operation->number });
	case DW_OP_stack_value:
		return conclude(run, (struct spot){ SPOT_NUMBER, .number = pop(run) });
	case DW_OP_implicit_value:
		return conclude_with_bytes(run, operation);
	case DW_OP_bregx:
		return push(run, register_value(run, operation->number) + operation->number2);
	case DW_OP_fbreg:
		return push(run, frame_value(run, true) + operation->number);
	case DW_OP_call_frame_cfa:
		return push(run, frame_value(run, false));
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_entry_value(run, operation);
	case DW_OP_deref:
		return dereference(run, sizeof(uint64_t));
	case DW_OP_deref_size:
		return dereference(run, operation->number);
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		dereference(run, operation->number);
		return push_typed(run, pop(run),
				  type_named_by(run, &run->expression->attribute, operation));
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return push_typed(run, register_value(run, operation->number),
				  type_named_by(run, &run->expression->attribute, operation));
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return convert(run, operation);
	case DW_OP_dup:
		return push(run, peek(run, 0));
	case DW_OP_over:
		return push(run, peek(run, 1));
	case DW_OP_pick:
		return push(run, peek(run, operation->number));
	case DW_OP_drop:
		return (void)pop(run);
	case DW_OP_swap:
		return sink_top(run, 2);
	case DW_OP_rot:
		return sink_top(run, 3);
	case DW_OP_skip:
		return branch(run, operation);
	case DW_OP_bra:
		return pop(run) ? branch(run, operation) : (void)0;
	case DW_OP_nop:
		return;
	default:
		if (!step_numbered(run, operation))
			compute(run, operation);
	}
}

struct spot expression_evaluate(const struct expression *expression,
				const struct expression_setting *setting)
{
	uint64_t stack[STACK_DEPTH];
	struct stack_machine run = { .expression = expression, .setting = setting, .stack = stack };

	for (unsigned steps = 0; !run.is_over && run.next < expression->count; steps++) {
		if (steps == MOST_STEPS)
			give_up(&run);
		step(&run, &expression->operations[run.next++]);
	}
	if (!run.is_over)
		conclude(&run, (struct spot){ SPOT_MEMORY, .number = pop(&run) });
	return run.spot;
}
