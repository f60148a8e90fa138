/*
 * Demangling, by libiberty.
 *
 * Rust's older scheme is a valid C++ mangling with a hash at its end, so Rust is tried first. The
 * result type that a C++ template carries in its symbol is left out: with it, "geo::*" would miss
 * "long geo::twice<long>(long)".
 */
#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again, differently */
#include <libiberty/demangle.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"

/* Back references let a short symbol spell an enormous name. */
enum { LONGEST_NAME = 16384 };

static void collect(const char *text, size_t length, void *context)
{
	struct buffer *name = context;

	if (name->length <= LONGEST_NAME)
		buffer_append(name, text, length);
}

static const char *spell(struct arena *arena, const char *symbol, int options)
{
	AUTO_BUFFER struct buffer name = { 0 };

	if (!text_starts_with(symbol, "_Z") && !text_starts_with(symbol, "_R"))
		return symbol;
	if (!rust_demangle_callback(symbol, options, collect, &name)) {
		buffer_truncate(&name, 0);
		if (!cplus_demangle_v3_callback(symbol, options, collect, &name))
			return symbol;
	}
	return name.length > LONGEST_NAME ? symbol : arena_strdup(arena, buffer_text(&name));
}

const char *demangle(struct arena *arena, const char *symbol)
{
	return spell(arena, symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

struct spellings demangle_spellings(struct arena *arena, const char *symbol)
{
	const char *full = demangle(arena, symbol);

	/* A part that the compiler split off is not one more overload: each call would count twice.
	 */
	if (full == symbol || strstr(full, "[clone .part") || strstr(full, "[clone .cold"))
		return (struct spellings){ symbol, full, full };
	return (struct spellings){ symbol, full, spell(arena, symbol, DMGL_ANSI) };
}

/* "box<int>::get[abi:cxx11]" becomes "box::get". An operator's name is left alone. */
static void append_without_brackets(struct buffer *out, const char *name)
{
	size_t depth = 0;

	for (; *name; name++) {
		if (depth == 0 && text_ends_with(buffer_text(out), "::operator"))
			break;
		if (*name == '<' || *name == '[')
			depth++;
		else if (depth > 0)
			depth -= *name == '>' || *name == ']';
		else
			buffer_append_char(out, *name);
	}
	buffer_append_text(out, name);
}

static bool matches_spelling(const char *pattern, const char *spelling)
{
	/* "f(char*)" and "operator[]" match themselves, although they read as globs. */
	return text_equal(pattern, spelling) || glob_matches(pattern, spelling);
}

bool spellings_match(const struct spellings *spellings, const char *pattern)
{
	AUTO_BUFFER struct buffer plain = { 0 };

	if (glob_matches(pattern, spellings->mangled))
		return true;
	if (spellings->full == spellings->mangled)
		return false;
	if (matches_spelling(pattern, spellings->full) ||
	    matches_spelling(pattern, spellings->bare))
		return true;
	if (spellings->bare == spellings->full || !strpbrk(spellings->bare, "<["))
		return false;
	append_without_brackets(&plain, spellings->bare);
	return matches_spelling(pattern, buffer_text(&plain));
}
