/* Web pages and word processors swap ASCII for look-alikes, some of which cannot be seen at all. */
#include "dlang/compile/read/typography.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

static const struct look_alike look_alikes[] = {
	{ 0x00a0, 0x00a0, "no-break space", "replace it with an ordinary space" },
	{ 0x00ab, 0x00ab, "angle quotation mark", "replace it with \" or <<" },
	{ 0x00ad, 0x00ad, "soft hyphen", "delete it" },
	{ 0x00b4, 0x00b4, "acute accent", "replace it with the straight quote '" },
	{ 0x00bb, 0x00bb, "angle quotation mark", "replace it with \" or >>" },
	{ 0x00d7, 0x00d7, "multiplication sign", "replace it with *" },
	{ 0x2000, 0x200a, "typographic space", "replace it with an ordinary space" },
	{ 0x200b, 0x200f, "zero-width character", "delete it" },
	{ 0x2010, 0x2011, "typographic hyphen", "replace it with the ASCII dash -" },
	{ 0x2012, 0x2013, "en dash", "replace it with - or --" },
	{ 0x2014, 0x2015, "em dash", "replace it with -- or -" },
	{ 0x2018, 0x201b, "curly single quote", "replace it with the straight quote '" },
	{ 0x201c, 0x201f, "curly double quote", "replace it with the straight quote \"" },
	{ 0x2026, 0x2026, "ellipsis", "replace it with ..." },
	{ 0x2028, 0x2029, "line separator", "replace it with a newline" },
	{ 0x202f, 0x202f, "narrow no-break space", "replace it with an ordinary space" },
	{ 0x2032, 0x2032, "prime", "replace it with the straight quote '" },
	{ 0x2033, 0x2033, "double prime", "replace it with the straight quote \"" },
	{ 0x2060, 0x2060, "word joiner", "delete it" },
	{ 0x2192, 0x2192, "arrow", "replace it with ->" },
	{ 0x2212, 0x2212, "minus sign", "replace it with the ASCII dash -" },
	{ 0x2260, 0x2260, "not-equal sign", "replace it with !=" },
	{ 0x2264, 0x2264, "less-or-equal sign", "replace it with <=" },
	{ 0x2265, 0x2265, "greater-or-equal sign", "replace it with >=" },
	{ 0x3000, 0x3000, "ideographic space", "replace it with an ordinary space" },
	{ 0xfeff, 0xfeff, "byte order mark", "delete it" },
};

const struct look_alike *typography_look_alike(uint32_t character)
{
	for (size_t i = 0; i < COUNT_OF(look_alikes); i++)
		if (character >= look_alikes[i].first && character <= look_alikes[i].last)
			return &look_alikes[i];
	return NULL;
}

/* What an editor on Windows may save as "ANSI". 0 for any byte but its punctuation. */
static uint32_t from_windows_1252(unsigned char byte)
{
	static const uint16_t characters[] = {
		[0x85] = 0x2026, [0x91] = 0x2018, [0x92] = 0x2019, [0x93] = 0x201c,
		[0x94] = 0x201d, [0x96] = 0x2013, [0x97] = 0x2014, [0xa0] = 0x00a0,
	};

	return byte < COUNT_OF(characters) ? characters[byte] : 0;
}

/* Gives its length in bytes too, which is at least 1. */
static uint32_t character_at(struct position position, size_t *length)
{
	const struct source *source = position.source;
	const char *text = source->text + position.offset;
	uint32_t character = 0;
	char digits[9] = "";

	/* The preprocessor respells what it takes for a letter. */
	*length = 1;
	if (*text == '\\' && sscanf(text, "\\U%8[0-9a-f]", digits) == 1)
		return strtoul(digits, NULL, 16);

	size_t decoded = utf8_decode(text, source->length - position.offset, &character);

	*length = GREATER(decoded, 1);
	return decoded ? character : from_windows_1252(*text);
}

static struct error *look_alike_error(struct position position, uint32_t character)
{
	const struct look_alike *known = typography_look_alike(character);

	if (!known)
		return NULL;
	return error_at(position, "D_SYNTAX", "U+%04X (%s) is not part of D; %s", character,
			known->name, known->advice);
}

struct error *typography_error(struct position position)
{
	unsigned char byte = position.source->text[position.offset];
	size_t length;
	uint32_t character = character_at(position, &length);

	TRY(look_alike_error(position, character));
	if (character > 0x7f)
		return error_at(position, "D_SYNTAX",
				"U+%04X can stand only in strings and comments", character);
	if (isgraph(byte))
		return error_at(position, "D_SYNTAX", "syntax error near \"%c\"", byte);
	return error_at(position, "D_SYNTAX", "stray byte 0x%02x; a script is text in UTF-8", byte);
}

struct error *typography_check(struct position start, size_t length)
{
	struct position at = start;

	for (size_t step; at.offset < start.offset + length; at.offset += step)
		TRY(look_alike_error(at, character_at(at, &step)));
	return NULL;
}
