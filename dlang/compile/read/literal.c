/*
 * Constants are C's, but that 'ab' packs up to 8 bytes and an unknown escape keeps its backslash.
 */
#include "dlang/compile/read/literal.h"

#include <ctype.h>
#include <string.h>

#include "dlang/compile/read/typography.h"
#include "dlang/compile/type.h"

static const char decimal_digits[] = "0123456789";

static unsigned digit_value(char digit)
{
	return isdigit((unsigned char)digit) ? digit - '0'
					     : tolower((unsigned char)digit) - 'a' + 10;
}

/* The first of int, unsigned, long, ... that the suffix allows and the value fits. */
static const struct type *integer_type(uint64_t value, bool is_decimal, bool is_unsigned, int longs)
{
	static const struct type *const candidates[] = {
		&type_int,           &type_unsigned_int, &type_long,
		&type_unsigned_long, &type_long_long,    &type_unsigned_long_long,
	};

	for (size_t i = 2 * (size_t)longs; i < COUNT_OF(candidates); i++) {
		const struct type *type = candidates[i];
		bool allowed = type->is_signed ? !is_unsigned : is_unsigned || !is_decimal;

		if (allowed && value <= UINT64_MAX >> (64 - 8 * type->size + type->is_signed))
			return type;
	}
	return NULL;
}

static struct error *read_suffix(const char *text, bool is_decimal, struct token *token)
{
	bool is_unsigned = false;
	int longs = 0;

	for (;; token->length++) {
		int letter = tolower((unsigned char)text[token->length]);

		if (letter == 'u' && !is_unsigned)
			is_unsigned = true;
		else if (letter == 'l' && longs < 2)
			longs++;
		else
			break;
	}
	token->type = integer_type(token->value, is_decimal, is_unsigned, longs);
	if (!token->type)
		return error_at(token->position, "D_INT_OFLOW",
				"this constant is too large for a signed type; end it with u");
	return NULL;
}

static bool is_floating(const char *text)
{
	const char *rest = text + strspn(text, decimal_digits);

	if (*rest == '.')
		return true;
	return (*rest == 'e' || *rest == 'E') &&
	       isdigit((unsigned char)rest[rest[1] == '-' || rest[1] == '+' ? 2 : 1]);
}

struct error *literal_read_number(const char *text, struct token *token)
{
	bool is_hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x' &&
			      isxdigit((unsigned char)text[2]);
	unsigned base = is_hexadecimal ? 16 : text[0] == '0' ? 8 : 10;
	const char *at = is_hexadecimal ? text + 2 : text;

	if (is_floating(text)) {
		token->kind = TOKEN_FLOATING;
		token->length = strspn(text, "0123456789.eE");
		return NULL;
	}
	token->kind = TOKEN_INTEGER;
	token->is_hexadecimal = is_hexadecimal;
	token->value = 0;
	for (; is_hexadecimal ? isxdigit((unsigned char)*at) : isdigit((unsigned char)*at); at++) {
		if (digit_value(*at) >= base)
			return error_at(
				token->position, "D_INT_DIGIT",
				"a leading 0 makes this constant octal, which has no digit %c",
				*at);
		if (__builtin_mul_overflow(token->value, base, &token->value) ||
		    __builtin_add_overflow(token->value, digit_value(*at), &token->value))
			return error_at(token->position, "D_INT_OFLOW",
					"this constant does not fit in 64 bits");
	}
	token->length = at - text;
	return read_suffix(text, base == 10, token);
}

/* Reads what follows a backslash. Returns `at` itself if that is no escape sequence. */
static const char *read_escape(const char *at, const char *end, char *byte)
{
	static const char letters[] = "abfnrtv\"\\", meanings[] = "\a\b\f\n\r\t\v\"\\";
	const char *start = at, *letter = memchr(letters, *at, sizeof letters - 1);
	unsigned value = 0;

	if (letter) {
		*byte = meanings[letter - letters];
		return at + 1;
	}
	if (*at == 'x' && at + 1 < end && isxdigit((unsigned char)at[1]))
		for (at++; at < end && isxdigit((unsigned char)*at); at++)
			value = value * 16 + digit_value(*at);
	else
		for (; at < end && at < start + 3 && *at >= '0' && *at <= '7'; at++)
			value = value * 8 + digit_value(*at);
	if (at != start)
		*byte = (char)value;
	return at;
}

char *literal_unescape(struct arena *arena, const char *text, size_t size, size_t *length)
{
	char *result = arena_alloc(arena, size + 1), *next = result;

	for (const char *at = text, *end = text + size; at < end;) {
		char byte = *at++;

		if (byte == '\\' && at < end && *at == '\n') {
			at++;
			continue;
		}
		if (byte == '\\' && at < end)
			at = read_escape(at, end, &byte);
		*next++ = byte;
	}
	if (length)
		*length = next - result;
	return result;
}

static struct error *pack_characters(const char *bytes, size_t count, struct token *token)
{
	if (count == 0)
		return error_at(token->position, "D_CHR_NULL",
				"a character constant cannot be empty");
	if (count > sizeof token->value)
		return error_at(token->position, "D_CHR_OFLOW",
				"a character constant holds at most 8 bytes; "
				"a string takes double quotes");
	token->kind = TOKEN_INTEGER;
	token->value = 0;
	for (size_t i = 0; i < count; i++)
		token->value = token->value << 8 | (unsigned char)bytes[i];
	token->type = integer_type(token->value, false, false, 0);
	return NULL;
}

struct error *literal_read_quoted(struct arena *arena, const char *text, struct token *token)
{
	bool is_string = text[0] == '"';
	size_t end = 1, count;

	while (text[end] && text[end] != '\n' && text[end] != text[0])
		end += text[end] == '\\' && text[end + 1] ? 2 : 1;
	if (text[end] != text[0]) {
		TRY(typography_check(token->position, end));
		return error_at(token->position, is_string ? "D_STR_NL" : "D_CHR_NL",
				"the closing %c is missing from this line", text[0]);
	}

	token->kind = TOKEN_TEXT;
	token->length = end + 1;
	token->text = literal_unescape(arena, text + 1, end - 1, &count);
	return is_string ? NULL : pack_characters(token->text, count, token);
}
