/* tracer/providers/syscall_names.h: the names by which scripts know a system call, but its own. */
#pragma once

#include <sys/time.h>

#include "arch/arch.h"

struct hit;
struct thread;

/* A call that does the work of a classic one, as openat does that of open. */
struct successor {
	const char *classic, *call;
	const char *arguments; /* for each of the classic call's, the index of the one that it is */

	/* Either may be NULL. */
	bool (*applies)(struct thread *thread, const uint64_t *arguments);
	void (*convert)(struct hit *hit, const uint64_t *arguments, struct timeval *room);
};

/* If several apply to a call, the first is its true name. */
extern const struct successor successors[];
extern const size_t successor_count;

/* What other systems call a classic or a present call. */
struct synonyms {
	const char *name;
	const char *others; /* with a blank between them */
};

extern const struct synonyms synonyms[];
extern const size_t synonyms_count;

/* Sets the arguments of the classic call. One that is a structure may be put in `room`. */
void successor_set_arguments(const struct successor *successor, struct hit *hit,
			     const uint64_t *arguments, struct timeval *room);
