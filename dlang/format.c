/*
 * conversion: '%' (flag | width | '.' precision)* prefix? letter
 *
 * Unlike C's, the flags, width and precision may come in any order, as in %-@8d and %8@d.
 */
#include "dlang/format.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

/* In the order of enum format_flag. */
static const char flag_letters[] = "#0-+' @";

static const char conversion_letters[] = "aAcCdeEfgGikopsSTuxXY";

static const char *const prefixes[] = { "hh", "ll", "h", "l", "L", "j", "t", "w", "z", "" };

static struct error *parse_amount(const char **cursor, struct format_piece *piece,
				  bool is_precision)
{
	unsigned star = is_precision ? FORMAT_PRECISION_STAR : FORMAT_WIDTH_STAR;
	char *end;

	if (piece->flags & star)
		return error_create("it has more than one %s",
				    is_precision ? "precision" : "width");
	if (**cursor == '*') {
		piece->flags |= star;
		++*cursor;
		return NULL;
	}

	/* `?` is the width of a pointer. */
	unsigned long amount = **cursor == '?' ? 16 : strtoul(*cursor, &end, 10);
	*cursor = **cursor == '?' ? *cursor + 1 : end;
	if (**cursor == '$')
		return error_create("numbered arguments such as %%1$d are not supported");
	if (amount > FORMAT_WIDTH_LIMIT)
		return error_create("its width or precision is above the limit of %d",
				    FORMAT_WIDTH_LIMIT);
	*(is_precision ? &piece->precision : &piece->width) = (int)amount;
	return NULL;
}

static struct error *parse_modifiers(const char **cursor, struct format_piece *piece)
{
	bool has_dot = false;

	for (char c; (c = **cursor);) {
		const char *flag = strchr(flag_letters, c);

		if (c == '.' && has_dot)
			return error_create("it has more than one '.'");
		if (c == '.') {
			has_dot = true;
			++*cursor;
		} else if (c == '*' || c == '?' ||
			   (isdigit((unsigned char)c) && (c != '0' || has_dot))) {
			TRY(parse_amount(cursor, piece, has_dot));
		} else if (flag) {
			piece->flags |= 1U << (flag - flag_letters);
			++*cursor;
		} else {
			break;
		}
	}
	return NULL;
}

/* The cursor is just after the %. */
static struct error *parse_conversion(const char **cursor, struct format_piece *piece)
{
	const char *const *prefix = prefixes;

	TRY(parse_modifiers(cursor, piece));
	while (!text_starts_with(*cursor, *prefix))
		prefix++;
	piece->prefix = *prefix;
	*cursor += strlen(*prefix);

	piece->letter = **cursor;
	if (!piece->letter)
		return error_create("it lacks a letter; write %%%% for a percent sign");
	if (piece->letter == '%')
		return error_create("%%%% takes no flags, width or precision");
	if (!strchr(conversion_letters, piece->letter))
		return error_create("its letter is not one of %s", conversion_letters);
	++*cursor;
	return NULL;
}

/* Stops at the end, or at the % of a conversion. */
static const char *parse_literal(struct arena *arena, const char **cursor)
{
	AUTO_BUFFER struct buffer literal = { 0 };
	const char *c = *cursor;

	for (; *c && (*c != '%' || c[1] == '%'); c += *c == '%' ? 2 : 1)
		buffer_append_char(&literal, *c);
	*cursor = c;
	return arena_strdup(arena, buffer_text(&literal));
}

struct error *format_parse(struct arena *arena, const char *text, const struct format **out)
{
	AUTO_VECTOR VECTOR(struct format_piece) pieces = { 0 };

	do {
		struct format_piece piece = { .text = parse_literal(arena, &text), .prefix = "" };

		if (*text) {
			text++;
			TRY(error_wrap(parse_conversion(&text, &piece),
				       "conversion %zu of the format", pieces.count + 1));
		}
		vector_push(&pieces, piece);
	} while (*text);

	struct format *format = ARENA_NEW(arena, struct format);
	format->pieces = arena_copy(arena, pieces.items, pieces.count * sizeof *pieces.items);
	format->count = pieces.count;
	*out = format;
	return NULL;
}
