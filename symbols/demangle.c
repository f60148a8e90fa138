/*
 * Demangling, by libiberty.
 *
 * Rust's older scheme is a valid C++ mangling with a hash at its end, so Rust is tried first. The
 * result type that a C++ template carries in its symbol is left out: with it, "geo::*" would miss
 * "long geo::twice<long>(long)".
 */
#include "symbols/demangle.h"

#include <ctype.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cpu_limit.h"
#include "base/text.h"

#define LIBIBERTY_H /* the rest of it is not needed, and has an xmalloc() of its own */
#include <libiberty/demangle.h>

/*
 * Back references and counts let a short symbol spell an enormous name, or keep libiberty busy for
 * years before it spells anything. Such a symbol stays as it is.
 */
enum { LONGEST_NAME = 16384 };

enum { BARE_SPELLING = DMGL_ANSI, FULL_SPELLING = DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP };

struct demangling {
	const char *symbol;
	int options;
	bool is_valid;
	size_t length; /* of all the pieces, whether or not they fit */
	char text[LONGEST_NAME];
};

static bool is_ascii(const char *text, size_t length)
{
	while (length > 0 && isascii(text[length - 1]))
		length--;
	return length == 0;
}

/*
 * Abandons a name that is too long, but not at a piece beyond ASCII: libiberty allocates those.
 * That also ends a symbol of many such pieces long before the CPU limit could strike in malloc().
 */
static void collect(const char *piece, size_t length, void *context)
{
	struct demangling *spelling = context;

	if (length == 0)
		return;
	if (spelling->length + length <= LONGEST_NAME)
		memcpy(spelling->text + spelling->length, piece, length);
	else if (is_ascii(piece, length))
		cpu_limit_abandon();
	spelling->length += length;
}

static void try_each_language(void *context)
{
	struct demangling *spelling = context;

	spelling->length = 0;
	spelling->is_valid =
		rust_demangle_callback(spelling->symbol, spelling->options, collect, spelling);
	if (spelling->is_valid)
		return;
	spelling->length = 0;
	spelling->is_valid =
		cplus_demangle_v3_callback(spelling->symbol, spelling->options, collect, spelling);
}

bool symbol_is_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

static bool spell(const char *symbol, int options, struct buffer *name)
{
	struct demangling spelling;

	spelling.symbol = symbol;
	spelling.options = options;
	if (strlen(symbol) > LONGEST_NAME || !cpu_limit_run(try_each_language, &spelling) ||
	    !spelling.is_valid || spelling.length > LONGEST_NAME)
		return false;
	buffer_truncate(name, 0);
	buffer_append(name, spelling.text, spelling.length);
	return true;
}

const char *demangle(struct arena *arena, const char *symbol)
{
	AUTO_BUFFER struct buffer name = { 0 };

	if (!symbol_is_mangled(symbol) || !spell(symbol, FULL_SPELLING, &name))
		return symbol;
	return arena_strdup(arena, buffer_text(&name));
}

/* libiberty allocates for this, and so cannot be abandoned. spell() shows that it will end. */
bool demangle_is_destructor(const char *symbol)
{
	AUTO_BUFFER struct buffer name = { 0 };

	return spell(symbol, FULL_SPELLING, &name) && is_gnu_v3_mangled_dtor(symbol) != 0;
}

bool demangle_is_exactly(const char *text, const char *symbol)
{
	AUTO_BUFFER struct buffer name = { 0 };

	return text_equal(text, symbol) ||
	       (symbol_is_mangled(symbol) && spell(symbol, FULL_SPELLING, &name) &&
		text_equal(text, buffer_text(&name)));
}

bool demangle_equal(const char *a, const char *b)
{
	AUTO_BUFFER struct buffer name = { 0 };
	bool is_spelled = symbol_is_mangled(a) && spell(a, FULL_SPELLING, &name);

	return demangle_is_exactly(is_spelled ? buffer_text(&name) : a, b);
}

/* The length of the operator's name that stands here, if it looks like an opening bracket. */
static size_t bracket_operator_length(const struct buffer *before, const char *name)
{
	static const char *const operators[] = { "<=>", "<<=", "<<",     "<=",
						 "<",   "[]",  " new[]", " delete[]" };
	const char *colon = strrchr(buffer_text(before), ':');

	if (!text_equal(colon ? colon + 1 : buffer_text(before), "operator"))
		return 0;
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (text_starts_with(name, operators[i]))
			return strlen(operators[i]);
	return 0;
}

/* As a call would write it: "(anonymous namespace)::box<int>::get[abi:cxx11]" is "box::get". */
static void append_plainly(struct buffer *out, const char *name)
{
	static const char anonymous[] = "(anonymous namespace)::";

	for (size_t depth = 0, step = 0; *name; name += GREATER(step, 1)) {
		step = depth == 0 ? bracket_operator_length(out, name) : 0;
		if (step > 0)
			buffer_append(out, name, step);
		else if (text_starts_with(name, anonymous))
			step = strlen(anonymous);
		else if (*name == '<' || *name == '[')
			depth++;
		else if (depth > 0)
			depth -= *name == '>' || *name == ']';
		else if (!text_starts_with(name, " <"))
			buffer_append_char(out, *name);
	}
}

/* "f(char*)" and "operator[]" match themselves, although they read as globs. */
static bool matches(const char *pattern, const struct buffer *name)
{
	return text_equal(pattern, buffer_text(name)) || glob_matches(pattern, buffer_text(name));
}

/* A plain identifier stands in its symbol as it is, which spares demangling a whole library. */
size_t demangle_sure_length(const char *pattern)
{
	static const char made_up[] =
		"wchar_t char8_t char16_t char32_t __int128 __float128 _Float";
	size_t length = 0;

	while (isalnum((unsigned char)pattern[length]) || pattern[length] == '_')
		length++;

	/*
	 * So must a glob's first word be, unless demangling could have made it up, as it does
	 * "std".
	 */
	if (pattern[length] &&
	    (!memchr(pattern, '_', length) || memmem(made_up, sizeof made_up, pattern, length)))
		return 0;
	return length;
}

bool demangle_matches(const char *pattern, const char *symbol)
{
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer plain = { 0 };

	if (!memmem(symbol, strlen(symbol), pattern, demangle_sure_length(pattern)))
		return false;
	if (text_equal(pattern, symbol) || glob_matches(pattern, symbol))
		return true;
	if (!symbol_is_mangled(symbol) || !spell(symbol, FULL_SPELLING, &name))
		return false;
	if (matches(pattern, &name))
		return true;
	if (!spell(symbol, BARE_SPELLING, &name))
		return false;
	append_plainly(&plain, buffer_text(&name));
	return matches(pattern, &name) || matches(pattern, &plain);
}
