/*
 * USDT operands: x22, w1, sp, v0, -5, 2.5e+0,
 * [x8], [sp, 152], [x0, x1, lsl 3], [x0, #:lo12:counter].
 */
#include "arch/usdt_syntax.h"

#include <stdlib.h>
#include <string.h>

#include "arch/aarch64/registers.h"

static bool skip_comma(const char **text)
{
	return usdt_skip(text, ", ") || usdt_skip(text, ",");
}

/* The zero register is none. */
static bool parse_register(const char **text, int8_t *out)
{
	const char *rest = *text + 1;
	int64_t number;

	if (usdt_skip(text, "sp")) {
		*out = WORD_SP;
		return true;
	}
	if (usdt_skip(text, "xzr") || usdt_skip(text, "wzr"))
		return true;
	if ((**text != 'x' && **text != 'w') || !usdt_parse_number(&rest, &number) || number < 0 ||
	    number > WORD_LINK)
		return false;
	*text = rest;
	*out = (int8_t)number;
	return true;
}

/* The letter gives the width, which the operand's size does too. */
static bool parse_vector_register(const char **text, struct usdt_operand *out)
{
	enum { DWARF_V0 = 64, COUNT = 32 };
	const char *rest = *text + 1;
	int64_t number;

	if (!**text || !strchr("vbhsdq", **text) || !usdt_parse_number(&rest, &number) ||
	    number < 0 || number >= COUNT)
		return false;
	*text = rest;
	out->vector_register = (uint8_t)(DWARF_V0 + number);
	return true;
}

/* The operand's value is the number's bits. */
static bool parse_float(const char **text, struct usdt_operand *out)
{
	char *end;
	double wide = strtod(*text, &end);
	float narrow = (float)wide;

	if (end == *text || out->size < (int)sizeof narrow)
		return false;
	*text = end;
	memcpy(&out->displacement, out->size == sizeof wide ? (void *)&wide : (void *)&narrow,
	       (size_t)out->size);
	return true;
}

static bool parse_index_extension(const char **text, struct usdt_operand *out)
{
	int64_t shift = 0;

	if (usdt_skip(text, "uxtw"))
		out->index_size = 4;
	else if (usdt_skip(text, "sxtw"))
		out->index_size = -4;
	else if (!usdt_skip(text, "lsl") && !usdt_skip(text, "sxtx"))
		return false;

	usdt_skip(text, " ");
	usdt_skip(text, "#");
	usdt_parse_number(text, &shift);
	if (shift < 0 || shift > 3)
		return false;
	out->scale = (uint8_t)(1 << shift);
	return true;
}

static bool parse_offset(const char **text, struct usdt_operand *out)
{
	if (parse_register(text, &out->index))
		return !skip_comma(text) || parse_index_extension(text, out);

	usdt_skip(text, "#");
	if (!usdt_skip(text, ":lo12:"))
		return usdt_parse_number(text, &out->displacement);

	/* The base holds the rest of the symbol's address. */
	out->base = -1;
	return usdt_parse_sum(text, out);
}

bool usdt_location_parse(const char **text, struct usdt_operand *out)
{
	if (usdt_skip(text, "[")) {
		out->in_memory = true;
		return parse_register(text, &out->base) &&
		       (!skip_comma(text) || parse_offset(text, out)) && usdt_skip(text, "]");
	}
	usdt_skip(text, "#");
	if (parse_register(text, &out->base) || parse_vector_register(text, out))
		return true;
	return out->is_float ? parse_float(text, out) : usdt_parse_number(text, &out->displacement);
}

/* Its test is a cbz, which has no 0 that could be changed. */
bool usdt_test_decode(UNUSED const uint8_t *code, UNUSED struct range range,
		      UNUSED uint64_t semaphore, UNUSED struct usdt_test *out)
{
	return false;
}
