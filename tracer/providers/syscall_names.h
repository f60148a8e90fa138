/* tracer/providers/syscall_names.h: the other names by which scripts know a system call. */
#pragma once

#include "arch/arch.h"
#include "tracer/providers/syscall_forms.h"

struct thread;

typedef bool call_condition(struct thread *thread, const uint64_t *arguments);

/* A call that does the work of a classic one, as openat does that of open. */
struct successor {
	const char *classic, *call;
	const char *arguments; /* a digit for each classic argument: its index in the call */

	/* Any of these may be NULL. */
	call_condition *applies;
	call_condition *is_typical; /* the call fits this name better than others that apply */
	form_converter *convert;
};

/*
 * Where several rows apply to one call, the first for which is_typical holds is chosen, or else the
 * first.
 */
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
