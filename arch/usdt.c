/*
 * USDT operands: "-4@" and then an operand in the assembler's syntax, which the arch folder parses
 * into a register, a constant or an address.
 */
#include "arch/usdt_syntax.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/bits.h"
#include "base/text.h"

bool usdt_skip(const char **text, const char *expected)
{
	if (!text_starts_with(*text, expected))
		return false;
	*text += strlen(expected);
	return true;
}

bool usdt_parse_number(const char **text, int64_t *out)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-']))
		return false;
	*out = (int64_t)strtoull(*text, &end, 0);
	*text = end;
	return true;
}

static enum usdt_symbol_use parse_symbol_use(const char **text)
{
	if (usdt_skip(text, "@GOTPCREL"))
		return USDT_GOT_SLOT;
	if (usdt_skip(text, "@tpoff") || usdt_skip(text, "@TPOFF") || usdt_skip(text, "@dtpoff") ||
	    usdt_skip(text, "@DTPOFF"))
		return USDT_THREAD_OFFSET;
	return USDT_ADDRESS;
}

static bool parse_term(const char **text, struct usdt_operand *out)
{
	int64_t number;
	size_t length = 0;

	if (usdt_parse_number(text, &number)) {
		out->displacement = (int64_t)((uint64_t)out->displacement + (uint64_t)number);
		return true;
	}
	while (isalnum((unsigned char)(*text)[length]) ||
	       ((*text)[length] && strchr("_.$", (*text)[length])))
		length++;
	if (length == 0 || out->symbol)
		return false;
	out->symbol = *text;
	out->symbol_length = length;
	*text += length;
	out->symbol_use = parse_symbol_use(text);
	return true;
}

bool usdt_parse_sum(const char **text, struct usdt_operand *out)
{
	const char *rest = *text;

	do {
		if (!parse_term(&rest, out))
			return false;
	} while (usdt_skip(&rest, "+") || *rest == '-');
	*text = rest;
	return true;
}

/*
 * Old notes give no size. An "f" marks the bits of a floating-point number. Of a 128-bit integer we
 * take the lower half, as C's conversion does; half of a long double would mean nothing.
 */
static bool parse_size(const char **text, struct usdt_operand *out)
{
	const char *rest = *text;
	int64_t size = 0;

	usdt_parse_number(&rest, &size);
	bool is_float = usdt_skip(&rest, "f");
	if (!usdt_skip(&rest, "@"))
		return true;
	*text = rest;
	if (!is_float && (size == 16 || size == -16))
		size /= 2;
	out->is_float = is_float;
	out->size = (int8_t)size;
	return size >= -8 && size <= 8 && __builtin_popcount(abs(out->size)) == 1;
}

/* Blanks separate operands, except inside brackets. */
static const char *end_of_operand(const char *text)
{
	for (bool bracketed = false; *text && (bracketed || *text != ' '); text++)
		if (*text == '[' || *text == ']')
			bracketed = *text == '[';
	return text;
}

bool usdt_operand_parse(const char **text, struct usdt_operand *out)
{
	const char *rest = *text + strspn(*text, " ");
	const char *end = end_of_operand(rest);

	*text = end + strspn(end, " ");
	*out = (struct usdt_operand){
		.size = 8, .base = -1, .index = -1, .index_size = 8, .scale = 1
	};
	return parse_size(&rest, out) && usdt_location_parse(&rest, out) && rest == end;
}

bool usdt_operand_read(const struct usdt_operand *operand, const struct registers *registers,
		       const struct memory_access *memory, uint64_t *out)
{
	uint64_t value = (uint64_t)operand->displacement;

	if (operand->base >= 0)
		value += registers->words[operand->base] >> operand->shift;
	if (operand->index >= 0)
		value += extend_bytes(registers->words[operand->index], operand->index_size) *
			 operand->scale;

	*out = value;
	if (operand->in_memory &&
	    !memory->read(memory->context, *out, &value, (size_t)__builtin_abs(operand->size)))
		return false;
	*out = extend_bytes(value, operand->size);
	return true;
}

/* Registers that each hold their own index show which one a DWARF number stands for. */
struct usdt_operand usdt_register_operand(unsigned number)
{
	struct registers indices;
	uint64_t word;

	for (size_t i = 0; i < COUNT_OF(indices.words); i++)
		indices.words[i] = i;
	if (!registers_by_dwarf_number(&indices, number, &word))
		return (struct usdt_operand){ 0 };
	return usdt_word_operand((unsigned)word);
}

struct usdt_operand usdt_word_operand(unsigned word)
{
	return (struct usdt_operand){ .size = sizeof(uint64_t), .base = (int8_t)word, .index = -1 };
}

struct usdt_operand usdt_stack_operand(uint64_t offset)
{
	struct usdt_operand operand = usdt_register_operand(frame_convention.sp);

	operand.in_memory = true;
	operand.displacement = (int64_t)offset;
	return operand;
}

struct usdt_operand usdt_constant_operand(uint64_t value)
{
	return (struct usdt_operand){
		.size = sizeof value, .base = -1, .index = -1, .displacement = (int64_t)value
	};
}

uint64_t call_argument(const struct registers *registers, const struct memory_access *memory,
		       unsigned index)
{
	struct usdt_operand operand = call_argument_operand(index);
	uint64_t value;

	return usdt_operand_read(&operand, registers, memory, &value) ? value : 0;
}

uint64_t call_result(const struct registers *registers)
{
	return registers->words[call_result_operand().base];
}

void call_set_result(struct registers *registers, uint64_t result)
{
	registers->words[call_result_operand().base] = result;
}
