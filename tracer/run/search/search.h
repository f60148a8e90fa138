/* tracer/run/search/search.h: finding the user's processes, by name or by their static probes. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct error;
struct match;
struct search;
struct tracer;

/* Attaches to the processes that --name or --all describes. Call it once the options are final. */
struct error *search_by_terms(struct tracer *tracer);

/*
 * Unless the user has chosen the processes, finds those that have static probes for the
 * description. It attaches to them, or for a listing makes their probes without attaching.
 */
struct error *search_by_probes(struct match *match);

/* Between wait events: attaches to the processes that have appeared since, and resumes them. */
void search_again_if_due(struct tracer *tracer);

/* Whether every process is to be traced, and so none patched. */
bool search_takes_all(const struct tracer *tracer);

/* Whether a process must be left alone, even as the child of one that was found. */
bool search_excludes(struct tracer *tracer, pid_t pid);

void search_destroy(struct search *search); /* takes NULL too */
