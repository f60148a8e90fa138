/*
 * The System V calling convention for x86-64.
 *
 * A value of up to 16 bytes is cut into words of 8. A word that holds only floating-point numbers
 * takes an xmm register, and any other a general one. A value that is larger, or for whose words
 * too few registers are left, goes on the stack whole.
 */
#include "arch/convention.h"

#include <string.h>

enum { RAX = 0, RDX = 1, RCX = 2, RSI = 4, RDI = 5, R8 = 8, R9 = 9, XMM0 = 17, ST0 = 33 };
enum { WORD = 8, TWO_WORDS = 16, XMM_ARGUMENTS = 8 };
enum { MOST_SCALARS = 128 }; /* two words of one-bit fields */

static const unsigned argument_registers[] = { RDI, RSI, RDX, RCX, R8, R9 };
static const unsigned result_registers[] = { RAX, RDX };

/* Of two scalars that share a word, the later class here wins. */
enum word_class { CLASS_NONE, CLASS_SSE_UPPER, CLASS_SSE, CLASS_INTEGER };

struct classes {
	enum { IN_WORDS, IN_X87, IN_MEMORY, IN_DOUBT } where;
	enum word_class words[2];
	uint64_t size;
};

static bool is_x87(const struct native_type *type)
{
	return type->kind == NATIVE_FLOAT && type->size == TWO_WORDS && !strstr(type->name, "128");
}

static void classify_scalar(struct classes *classes, const struct native_scalar *scalar)
{
	bool is_sse = scalar->type->kind == NATIVE_FLOAT ||
		      (scalar->type->is_vector && scalar->size >= WORD);
	uint64_t first = scalar->offset / WORD;

	for (uint64_t word = first; word < 2 && word * WORD < scalar->offset + scalar->size;
	     word++) {
		enum word_class class = CLASS_INTEGER;

		if (is_sse)
			class = word == first ? CLASS_SSE : CLASS_SSE_UPPER;
		classes->words[word] = GREATER(classes->words[word], class);
	}
}

/* The ABI leaves out such vectors as that of one double, and compilers differ about them. */
static bool is_odd_vector(const struct native_type *type)
{
	return type->is_vector && native_type_resolve(type->target)->kind == NATIVE_FLOAT &&
	       (type->count == 1 || native_type_size(type) < WORD);
}

static bool is_misaligned(const struct native_scalar *scalar)
{
	return !scalar->is_bit_field && scalar->offset % native_type_alignment(scalar->type) != 0;
}

static struct classes classify(const struct native_type *type)
{
	struct classes classes = { .where = IN_WORDS, .size = native_type_size(type) };
	struct native_scalar scalars[MOST_SCALARS];
	size_t count, x87_count = 0;
	bool is_flat = native_type_flatten(type, scalars, MOST_SCALARS, &count);

	/*
	 * A wide vector, also in a struct, is in a register or not as the compiler's flags had it.
	 * A wide empty class takes room on the stack or not as the compiler has it.
	 */
	if (classes.size > TWO_WORDS)
		classes.where = is_flat && (count == 0 || (count == 1 && scalars->type->is_vector))
					? IN_DOUBT
					: IN_MEMORY;
	else if (!is_flat)
		classes.where = IN_DOUBT;
	if (classes.where != IN_WORDS)
		return classes;

	for (size_t i = 0; i < count; i++) {
		if (is_odd_vector(scalars[i].type))
			return (struct classes){ .where = IN_DOUBT };
		if (is_misaligned(&scalars[i]))
			return (struct classes){ .where = IN_MEMORY, .size = classes.size };
		if (is_x87(scalars[i].type))
			x87_count++;
		else
			classify_scalar(&classes, &scalars[i]);
	}

	/* In a union, integers that cover both words of a long double take it along with them. */
	if (x87_count > 0 &&
	    (classes.words[0] != CLASS_INTEGER || classes.words[1] != CLASS_INTEGER))
		classes.where = x87_count == count ? IN_X87 : IN_MEMORY;
	return classes;
}

/* Takes registers for all of the words, or for none. */
static bool take_registers(struct convention *convention, const struct classes *classes,
			   const unsigned *general, size_t general_count, struct placement *out)
{
	struct placement placement = { .passing = PASSED_IN_REGISTERS };
	struct convention after = *convention;

	for (uint64_t offset = 0; offset < classes->size; offset += WORD) {
		enum word_class class = classes->words[offset / WORD];
		struct placement_part part = { 0, offset, LESSER(classes->size - offset, WORD) };

		if (class == CLASS_NONE)
			continue;
		if (class == CLASS_SSE_UPPER && classes->words[0] == CLASS_SSE) {
			placement.parts[0].size += part.size;
			continue;
		}
		if (class == CLASS_INTEGER ? after.general_registers == general_count
					   : after.vector_registers == XMM_ARGUMENTS)
			return false;
		part.register_number = class == CLASS_INTEGER ? general[after.general_registers++]
							      : XMM0 + after.vector_registers++;
		placement.parts[placement.part_count++] = part;
	}
	*convention = after;
	*out = placement;
	return true;
}

static struct placement take_stack(struct convention *convention, uint64_t size, uint64_t alignment)
{
	uint64_t offset = align_up(convention->stack_bytes, GREATER(alignment, WORD));

	convention->stack_bytes = offset + size;

	/* The return address lies below the arguments. */
	return (struct placement){ .passing = PASSED_ON_STACK, .stack_offset = WORD + offset };
}

struct convention convention_start(const struct native_type *result)
{
	struct placement placement = convention_result(result);

	return (struct convention){ .general_registers = placement.by_address,
				    .lost = placement.passing == PASSED_UNKNOWN };
}

struct placement convention_next_argument(struct convention *convention,
					  const struct native_type *type)
{
	static const struct classes address = { IN_WORDS, { CLASS_INTEGER }, WORD };
	struct placement placement;

	type = native_type_resolve(type);
	struct classes classes = type->is_pinned ? address : classify(type);
	convention->lost |= classes.where == IN_DOUBT;
	if (convention->lost)
		return (struct placement){ .passing = PASSED_UNKNOWN };

	if (classes.where != IN_WORDS || !take_registers(convention, &classes, argument_registers,
							 COUNT_OF(argument_registers), &placement))
		placement = take_stack(convention, classes.size,
				       type->is_pinned ? WORD : native_type_alignment(type));
	placement.by_address = type->is_pinned;
	return placement;
}

static struct placement on_x87_stack(size_t count)
{
	return (struct placement){
		.passing = PASSED_IN_REGISTERS,
		.part_count = count,
		.parts = { { ST0, 0, TWO_WORDS }, { ST0 + 1, TWO_WORDS, TWO_WORDS } },
	};
}

struct placement convention_result(const struct native_type *type)
{
	struct placement placement = { .passing = PASSED_UNKNOWN };
	struct convention unused = { 0 };

	type = native_type_resolve(type);
	struct classes classes = classify(type);
	if (type->is_complex && is_x87(type->members[0].type))
		return on_x87_stack(2);
	if (type->is_pinned || classes.where == IN_MEMORY)
		return (struct placement){ .passing = PASSED_IN_REGISTERS,
					   .by_address = true,
					   .part_count = 1,
					   .parts = { { RAX, 0, WORD } } };
	if (classes.where == IN_X87)
		return on_x87_stack(1);
	if (classes.where == IN_WORDS)
		take_registers(&unused, &classes, result_registers, COUNT_OF(result_registers),
			       &placement);
	return placement;
}
