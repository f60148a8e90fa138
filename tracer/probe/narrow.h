/* tracer/probe/narrow.h: --under and --depth, which confine probes to a part of the call graph. */
#pragma once

#include "base/vector.h"

struct hit;

struct options;
struct probe;
struct thread;

/* Where one thread is in that graph. */
struct narrowing {
	uint64_t resume_pc, resume_sp; /* of the call that it is under; 0 outside one */
	struct address_list frames;    /* of the calls in progress, outermost first */
	const char *linker; /* the dynamic linker's module, while it looks up a function */
	uint64_t linker_frame;
};

bool narrow_is_wanted(const struct options *options);

/* Whether the probe never fires, as it is where the dynamic linker begins or ends a lookup. */
bool narrow_leaves_out(const struct options *options, const struct probe *probe);

/* Whether the probe may fire. Every probe of a thread is offered here, so that it keeps track. */
bool narrow_admits(const struct hit *hit, const struct probe *probe);

/* Whether a frame of the thread is within a call of the function that --under names. */
bool narrow_is_under(struct thread *thread, uint64_t frame);
