/* USDT operands: x22, w1, sp, -5, [x8], [sp, 152], [x0, x1, lsl 3], [x0, #:lo12:counter]. */
#include "arch/usdt_syntax.h"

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
	return parse_register(text, &out->base) || usdt_parse_number(text, &out->displacement);
}
