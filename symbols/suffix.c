/*
 * A suffix is a dot and a word, most often with a dot and a number after it. Each pass of the
 * compiler adds its own, as in f.part.0.isra.0. Words that are not listed here stay in the name:
 * f._omp_fn.0 is not called when f is, and the dots of Go's names are no suffixes at all.
 */
#include "symbols/suffix.h"

#include <ctype.h>

#include "base/text.h"
#include "symbols/demangle.h"

static const struct suffix {
	const char *word;
	enum derivation derivation;
	bool needs_number;
} suffixes[] = {
	/* gcc */
	{ ".constprop", DERIVED_CLONE, true },
	{ ".isra", DERIVED_CLONE, true },
	{ ".clone", DERIVED_CLONE, true },
	{ ".part", DERIVED_PART, true },
	{ ".lto_priv", DERIVED_RENAMED, true },
	{ ".localalias", DERIVED_RENAMED, false },
	/* LLVM */
	{ ".specialized", DERIVED_CLONE, true },
	{ ".argelim", DERIVED_CLONE, false },
	{ ".argprom", DERIVED_CLONE, false },
	{ ".llvm", DERIVED_RENAMED, true },
	{ ".__uniq", DERIVED_RENAMED, true },
};

/* The length of the first `length` characters without a last dot and number. */
static size_t without_number(const char *name, size_t length)
{
	size_t digits = length;

	while (digits > 0 && isdigit((unsigned char)name[digits - 1]))
		digits--;
	return digits > 1 && digits < length && name[digits - 1] == '.' ? digits - 1 : length;
}

static bool has_word_before(const char *name, size_t end, const char *word)
{
	return end > strlen(word) && text_starts_with(name + end - strlen(word), word);
}

static const struct suffix *take_last_suffix(const char *name, size_t *length)
{
	size_t end = without_number(name, *length);

	for (const struct suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes);
	     suffix++)
		if (has_word_before(name, end, suffix->word) &&
		    (end < *length || !suffix->needs_number)) {
			*length = end - strlen(suffix->word);
			return suffix;
		}
	return NULL;
}

enum derivation suffix_parse(const char *name, size_t *stem_length)
{
	enum derivation derivation = DERIVED_NOT;

	*stem_length = strlen(name);
	if (!strchr(name, '.'))
		return DERIVED_NOT;
	for (const struct suffix *suffix; (suffix = take_last_suffix(name, stem_length));)
		derivation = GREATER(derivation, suffix->derivation);

	/* A number alone tells nested functions apart, or static ones that LLVM has linked. */
	size_t bare = without_number(name, *stem_length);
	if (bare == *stem_length || memchr(name, '.', bare))
		return derivation;
	*stem_length = bare;
	return GREATER(derivation, DERIVED_RENAMED);
}

bool suffix_marks_fragment(const char *name)
{
	return has_word_before(name, without_number(name, strlen(name)), ".cold");
}

const char *suffix_destructor_variant(const char *stem)
{
	bool is_variant = text_ends_with(stem, "D0Ev") || text_ends_with(stem, "D1Ev") ||
			  text_ends_with(stem, "D2Ev");

	/* The name of an ordinary method can end so too. */
	return is_variant && demangle_is_destructor(stem) ? stem + strlen(stem) - strlen("0Ev")
							  : NULL;
}

bool suffix_may_drop_result(const char *name)
{
	return strstr(name, ".isra.") || strstr(name, ".part.");
}
