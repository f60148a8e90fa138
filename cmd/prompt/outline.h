/* cmd/prompt/outline.h: where a piece of D that may be unfinished leaves off. */
#pragma once

#include "base/common.h"

struct text_outline {
	int depth; /* of braces */
	bool in_predicate, in_comment, in_string;
	char last; /* the last character that is neither blank nor comment, or NUL */

	/* The descriptions of the last clause, as offsets in the text. */
	size_t descriptions_start, descriptions_end;
};

struct text_outline outline_of(const char *text);

/* Whether another line must follow. */
bool outline_is_open(const struct text_outline *outline);
