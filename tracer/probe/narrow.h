/* tracer/probe/narrow.h: --under and --depth, which confine probes to a part of the call graph. */
#pragma once

#include "base/common.h"

struct hit;
struct options;
struct probe;
struct thread;

/* While the dynamic linker looks up a function for a thread. */
struct lazy_binding {
	const char *linker; /* its module's name */
	uint64_t frame;
};

bool narrow_is_wanted(const struct options *options);

/* The --depth, but no more than calls can be nested; 0 for none. */
size_t narrow_depth(const struct options *options);

/* Whether the probe never fires, as it is where the dynamic linker begins or ends a lookup. */
bool narrow_leaves_out(const struct options *options, const struct probe *probe);

/* Whether the probe may fire. Every probe of a thread is offered here, so that it keeps track. */
bool narrow_admits(const struct hit *hit, const struct probe *probe);

/* A function of a script begins, which may be the one that --under names; and the latest ends. */
void narrow_enter_script(struct thread *thread, bool is_named);
void narrow_leave_script(struct thread *thread);
