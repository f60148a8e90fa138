/* tracer/providers/inlined.h: the pid provider's entry probes at inlined copies (-x inlines). */
#pragma once

#include "tracer/providers/provider.h"

/* Enables the entry probe of each matching function that match->module has copies of. */
struct error *inlined_offer(struct match *match, const char *provider);

/* How many copies the description would match in match->module. */
size_t inlined_count(const struct match *match);

/* Whether -x inlines is set, and the module has the debug information that it takes. */
bool inlined_are_traced(const struct match *match);

/* Says how many of a glob's functions are inlined, if that is quick. A lone * gets no notice. */
void inlined_tell_of_glob(const struct match *match);
