/*
 * An expression is run on symbols in place of numbers. It is flat if it comes out as a base plus a
 * constant. The pc is a constant here, so that even the arithmetic in the rules of a PLT folds.
 */
#include "symbols/flatten.h"

#include <dwarf.h>

enum { DEEPEST = 8 };

struct term {
	enum flat_base base;
	int64_t offset;
	enum { TERM_SUM, TERM_LOADED, TERM_UNKNOWN } form; /* the second is the word at the sum */
};

static const struct term unknown = { .form = TERM_UNKNOWN };

static struct term constant(uint64_t number)
{
	return (struct term){ FLAT_NOTHING, (int64_t)number, TERM_SUM };
}

static bool is_constant(struct term term)
{
	return term.form == TERM_SUM && term.base == FLAT_NOTHING;
}

static struct term register_plus(const struct flat_setting *setting, uint64_t number,
				 uint64_t offset)
{
	if (number == setting->pc_number)
		return constant(setting->pc + offset);
	if (number != setting->sp_number && number != setting->fp_number)
		return unknown;
	return (struct term){ number == setting->sp_number ? FLAT_SP : FLAT_FP, (int64_t)offset,
			      TERM_SUM };
}

static struct term combine(uint8_t atom, struct term left, struct term right)
{
	uint64_t a = left.offset, b = right.offset;

	if (left.form != TERM_SUM || !is_constant(right))
		return unknown;
	if (atom == DW_OP_plus)
		return (struct term){ left.base, (int64_t)(a + b), TERM_SUM };
	if (!is_constant(left) || (atom == DW_OP_shl && b >= 64))
		return unknown;
	if (atom == DW_OP_ge)
		return constant(left.offset >= right.offset);
	return constant(atom == DW_OP_and ? a & b : a << b);
}

/* Applies an operation to a stack, of which `top` is the last term, and gives the new top. */
static struct term *apply(const struct flat_setting *setting, const Dwarf_Op *operation,
			  struct term *top)
{
	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		top[1] = constant(operation->atom - DW_OP_lit0);
		return top + 1;
	case DW_OP_breg0 ... DW_OP_breg31:
		top[1] = register_plus(setting, operation->atom - DW_OP_breg0, operation->number);
		return top + 1;
	case DW_OP_bregx:
		top[1] = register_plus(setting, operation->number, operation->number2);
		return top + 1;
	case DW_OP_call_frame_cfa:
		top[1] = (struct term){ FLAT_CFA, 0, TERM_SUM };
		return top + 1;
	case DW_OP_plus_uconst:
		*top = combine(DW_OP_plus, *top, constant(operation->number));
		return top;
	case DW_OP_deref:
		top->form = top->form == TERM_SUM ? TERM_LOADED : TERM_UNKNOWN;
		return top;
	case DW_OP_plus:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
		top[-1] = combine(operation->atom, top[-1], *top);
		return top - 1;
	default:
		*top = unknown;
		return top;
	}
}

static struct term evaluate(const struct flat_setting *setting, const Dwarf_Op *operations,
			    size_t count)
{
	struct term stack[DEEPEST] = { unknown, unknown }; /* for operations that lack operands */
	struct term *top = &stack[1];

	for (size_t i = 0; i < count; i++) {
		top = apply(setting, &operations[i], top);
		if (top->form == TERM_UNKNOWN || top == &stack[DEEPEST - 1] ||
		    (top->form == TERM_LOADED && i + 1 < count))
			return unknown;
	}
	return top->base == FLAT_NOTHING ? unknown : *top;
}

/* A register's rule gives the place where it is saved, unless it says that it gives the value. */
static struct term value_by_rule(const struct flat_setting *setting, struct expression rule)
{
	if (rule.count && rule.operations[rule.count - 1].atom == DW_OP_stack_value)
		return evaluate(setting, rule.operations, rule.count - 1);

	struct term place = evaluate(setting, rule.operations, rule.count);
	place.form = place.form == TERM_SUM ? TERM_LOADED : TERM_UNKNOWN;
	return place;
}

static bool is_saved_nearby(struct term value)
{
	return value.form == TERM_LOADED && value.offset == (int16_t)value.offset;
}

static bool terms_equal(struct term a, struct term b)
{
	return a.form == b.form && a.base == b.base && a.offset == b.offset;
}

struct flat_rule flatten_row(const struct flat_setting *setting, const struct flat_source *row)
{
	const struct term the_cfa = { FLAT_CFA, 0, TERM_SUM };
	struct term cfa = evaluate(setting, row->cfa.operations, row->cfa.count);
	struct term sp = row->sp.count ? value_by_rule(setting, row->sp) : the_cfa;
	struct term pc = value_by_rule(setting, row->pc);
	struct term fp = row->fp.count ? value_by_rule(setting, row->fp) : constant(0);

	if (cfa.form == TERM_UNKNOWN || cfa.base == FLAT_CFA || cfa.offset != (int32_t)cfa.offset ||
	    !(terms_equal(sp, the_cfa) || terms_equal(sp, cfa)) || !is_saved_nearby(pc) ||
	    (row->fp.count && !is_saved_nearby(fp)))
		return (struct flat_rule){ .kind = FLAT_IMPOSSIBLE };

	bool is_plain = cfa.base == FLAT_SP && cfa.form == TERM_SUM && pc.base == FLAT_CFA &&
			(fp.base == FLAT_CFA || fp.base == FLAT_NOTHING) && !row->is_signal_frame;
	return (struct flat_rule){
		.kind = is_plain ? FLAT_PLAIN : FLAT_GENERAL,
		.cfa_base = cfa.base,
		.cfa_offset = (int32_t)cfa.offset,
		.loads_cfa = cfa.form == TERM_LOADED,
		.pc_base = pc.base,
		.pc_offset = (int16_t)pc.offset,
		.fp_base = fp.base,
		.fp_offset = (int16_t)fp.offset,
		.is_signal_frame = row->is_signal_frame,
	};
}
