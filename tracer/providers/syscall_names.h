/* tracer/providers/syscall_names.h: the names by which scripts know a system call, but its own. */
#pragma once

#include "arch/arch.h"
#include "tracer/providers/syscall_forms.h"

struct thread;

typedef bool call_condition(struct thread *thread, const uint64_t *arguments);

/* A call that does the work of a classic one, as openat does that of open. */
struct successor {
	const char *classic, *call;
	const char *arguments; /* for each of the classic call's, the index of the one that it is */

	/* Any of these may be NULL. */
	call_condition *applies;
	call_condition *is_typical; /* of this name, more than of others that apply too */
	form_converter *convert;
};

/* Of those that apply to a call, its true name is the first that it is typical of, or the first. */
extern const struct successor successors[];
extern const size_t successor_count;

/* What other systems call a classic or a present call. */
struct synonyms {
	const char *name;
	const char *others; /* with a blank between them */
};

extern const struct synonyms synonyms[];
extern const size_t synonyms_count;

/* Gives the hit the arguments of the classic call, and the overlay that goes with them. */
void successor_present(const struct successor *successor, const struct classic_call *call);
