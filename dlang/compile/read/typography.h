/* dlang/compile/read/typography.h: characters that have no place in D. */
#pragma once

#include "dlang/compile/read/source.h"

/* Names the character at the position and, if a web page put it there, what it stands for. */
struct error *typography_error(struct position position) MUST_CHECK;

/* The same for the first such character in a stretch of the source, or NULL if it has none. */
struct error *typography_check(struct position start, size_t length) MUST_CHECK;
