/* tracer/providers/correction.h: the description that the author of a wrong one probably meant. */
#pragma once

#include "tracer/probe/match.h"

struct buffer;

/*
 * Appends the reason, if there is one to give, and "; did you mean ...?". False if it has no idea.
 */
bool correction_append(const struct match *match, struct buffer *advice);
