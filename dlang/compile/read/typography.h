/* dlang/compile/read/typography.h: characters that have no place in D. */
#pragma once

#include "dlang/compile/read/source.h"

struct look_alike {
	uint32_t first, last;
	const char *name, *advice;
};

/* NULL unless the character is one that web pages put in the place of ASCII. */
const struct look_alike *typography_look_alike(uint32_t character);

/* Names the character at the position and, if a web page put it there, what it stands for. */
struct error *typography_error(struct position position) MUST_CHECK;

/* The same for the first such character in a part of the source, or NULL if it has none. */
struct error *typography_check(struct position start, size_t length) MUST_CHECK;
