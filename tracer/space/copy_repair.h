/* tracer/space/copy_repair.h: finding the code that some memory is a copy of, and repairing it. */
#pragma once

#include "tracer/os/procfs.h"
#include "tracer/space/likeness.h"
#include "tracer/task/rescue_tables.h"

/* Bytes that must agree, or half as many if they make up a whole function. A detour needs none. */
enum evidence {
	EVIDENCE_IF_FATAL = 3, /* the signal would otherwise kill the program */
	EVIDENCE_IF_CAUGHT = 6,
	EVIDENCE_UNPROVOKED = LEAST_BYTES_OF_A_COPY, /* no thread has run into it */
};

/* How far from a patch to look: for a match, and for more patches to repair. */
enum { COPY_NEAR = 64, COPY_FAR = 1 << 20 };

struct copy_search {
	struct space *space;
	struct mappings mappings;
	struct likeness best;
	uint64_t original; /* of the patch that `best` was measured from */
	bool is_ambiguous;
};

/* The caller frees the bytes. The range is empty if the address is in no code. */
struct excerpt copy_read_around(const struct copy_search *search, uint64_t address, size_t reach);

void excerpt_free(struct excerpt *excerpt);

#define AUTO_EXCERPT __attribute__((cleanup(excerpt_free)))

/* Tries whether `address` holds a copy of the patch at `original`, and keeps the best match. */
void copy_consider(struct copy_search *search, const struct excerpt *copy, uint64_t address,
		   uint64_t original, enum evidence needed);

static inline bool copy_is_found(const struct copy_search *search)
{
	return search->best.module && !search->is_ambiguous;
}

/* Takes all patches out of the best match, as far as the excerpt shows it to go on. */
bool copy_repair(struct copy_search *search, const struct excerpt *copy);
