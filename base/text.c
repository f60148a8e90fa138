#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/buffer.h"

enum { LONGEST_COMPARED_NAME = 63 };

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_has_word(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = strstr(words, word); at && length > 0; at = strstr(at + length, word))
		if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
			return true;
	return false;
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool glob_matches(const char *pattern, const char *text)
{
	return !*pattern || fnmatch(pattern, text, 0) == 0;
}

bool glob_is_literal(const char *pattern)
{
	return *pattern && !strpbrk(pattern, "*?[\\");
}

size_t utf8_decode(const char *bytes, size_t size, uint32_t *code_point)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (size == 0)
		return 0;

	uint32_t value = (unsigned char)bytes[0];
	if (value < 0x80) {
		*code_point = value;
		return 1;
	}

	size_t length = __builtin_clz(~(value << 24));
	if (length < 2 || length > 4 || length > size)
		return 0;
	value &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*code_point = value;
	return length;
}

static bool is_among(uint32_t c, const struct range *ranges, size_t count)
{
	for (size_t i = 0; i < count && c >= ranges[i].start; i++)
		if (range_contains(ranges[i], c))
			return true;
	return false;
}

/* Controls, separators of lines, noncharacters, and Unicode's default-ignorable code points. */
static bool is_invisible(uint32_t c)
{
	static const struct range ranges[] = {
		{ 0x0000, 0x0020 },   /* C0 controls */
		{ 0x007f, 0x00a0 },   /* delete, C1 controls */
		{ 0x00ad, 0x00ae },   /* soft hyphen */
		{ 0x034f, 0x0350 },   /* grapheme joiner */
		{ 0x061c, 0x061d },   /* Arabic letter mark */
		{ 0x115f, 0x1161 },   /* Hangul fillers */
		{ 0x17b4, 0x17b6 },   /* Khmer inherent vowels */
		{ 0x180b, 0x1810 },   /* Mongolian selectors */
		{ 0x200b, 0x2010 },   /* zero-width space, joiners, direction marks */
		{ 0x2028, 0x202f },   /* line and paragraph separators, embeddings, overrides */
		{ 0x2060, 0x2070 },   /* word joiner, invisible operators, isolates */
		{ 0x3164, 0x3165 },   /* Hangul filler */
		{ 0xfdd0, 0xfdf0 },   /* noncharacters */
		{ 0xfe00, 0xfe10 },   /* variation selectors */
		{ 0xfeff, 0xff00 },   /* byte order mark */
		{ 0xffa0, 0xffa1 },   /* half-width Hangul filler */
		{ 0xfff0, 0xfffc },   /* annotation marks */
		{ 0x13430, 0x13440 }, /* hieroglyph format controls */
		{ 0x1bca0, 0x1bca4 }, /* shorthand format controls */
		{ 0x1d173, 0x1d17b }, /* musical format controls */
		{ 0xe0000, 0xe1000 }, /* tags, more variation selectors */
	};
	bool ends_plane = (c & 0xfffe) == 0xfffe;

	return ends_plane || is_among(c, ranges, COUNT_OF(ranges));
}

/* Persian, the Indic scripts and emoji are spelt with joiners and variation selectors. */
static bool shapes_previous(uint32_t c, uint32_t previous)
{
	enum { NON_JOINER = 0x200c, JOINER = 0x200d, AS_TEXT = 0xfe0e, AS_EMOJI = 0xfe0f };

	if (previous == AS_EMOJI && c == JOINER)
		return true;
	return (c == NON_JOINER || c == JOINER || c == AS_TEXT || c == AS_EMOJI) &&
	       previous > 0x7f && !is_invisible(previous);
}

bool unicode_is_hidden(uint32_t c, uint32_t previous)
{
	return c != '\n' && c != '\t' && is_invisible(c) && !shapes_previous(c, previous);
}

void text_append_escaped(struct buffer *out, const char *bytes, size_t size)
{
	uint32_t previous = 0;

	for (size_t i = 0; i < size;) {
		uint32_t code_point;
		size_t length = utf8_decode(bytes + i, size - i, &code_point);

		if (length == 0 || unicode_is_hidden(code_point, previous)) {
			buffer_printf(out, "\\%03o", (unsigned char)bytes[i++]);
			previous = 0;
		} else {
			buffer_append(out, bytes + i, length);
			i += length;
			previous = code_point;
		}
	}
}

/* How many insertions, deletions, changes and swaps turn a into b, whatever their case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST_COMPARED_NAME + 1][LONGEST_COMPARED_NAME + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}

			bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
			int best = LESSER(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = LESSER(best, cost[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = LESSER(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
	size_t wanted_length = strlen(suggestions->misspelt), length = strlen(name);
	size_t tolerance = LESSER((wanted_length + 1) / 3, 3);

	if (GREATER(wanted_length, length) > LONGEST_COMPARED_NAME ||
	    length > wanted_length + tolerance || length + tolerance < wanted_length ||
	    text_equal(name, suggestions->misspelt))
		return;

	size_t distance = edit_distance(suggestions->misspelt, wanted_length, name, length);
	size_t rank = 0;

	for (; rank < suggestions->count && suggestions->best[rank].distance <= distance; rank++)
		if (text_equal(suggestions->best[rank].name, name))
			return;
	if (distance > tolerance || rank == COUNT_OF(suggestions->best))
		return;
	suggestions->count = LESSER(suggestions->count + 1, COUNT_OF(suggestions->best));
	for (size_t i = suggestions->count - 1; i > rank; i--)
		suggestions->best[i] = suggestions->best[i - 1];
	suggestions->best[rank] = (struct suggestion){ name, distance };
}

void suggestions_append(const struct suggestions *suggestions, struct buffer *out)
{
	for (size_t i = 0; i < suggestions->count; i++) {
		bool last = i + 1 == suggestions->count;
		const char *joint = last ? " or " : ", ";

		buffer_printf(out, "%s%s%s", i == 0 ? "; did you mean " : joint,
			      suggestions->best[i].name, last ? "?" : "");
	}
}
