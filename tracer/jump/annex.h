/* tracer/jump/annex.h: memory in the target that it can read and run, and only the tracer write. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

struct thread;

struct annex {
	struct range range;
	bool is_for_trampolines; /* room near the program's code is scarce, so data go elsewhere */
	uint64_t written_to;
	struct buffer pending; /* what comes after that */
};

/* Zeroed, it has none. */
struct annexes {
	VECTOR_FIELDS(struct annex);
	struct thread *borrowed; /* to map more with, between annexes_open() and annexes_close() */
	bool has_failed;
	VECTOR(uint64_t) crowded; /* addresses near which there is no room for another */

	struct map known; /* by their hash: data that are there already */
	struct arena copies;
};

void annexes_open(struct annexes *annexes, struct thread *borrowed);

/* Writes all that is pending. False if anything since annexes_open() has failed. */
bool annexes_close(struct annexes *annexes);

void annexes_deinit(struct annexes *annexes);

/* For a forked child, which has the same memory. */
void annexes_copy(struct annexes *copy, const struct annexes *original);

/* One with room for `size` bytes near an address, or for data if that is 0; or NULL.
 * The pointer lasts until the next call. */
struct annex *annex_with_room(struct annexes *annexes, uint64_t near_address, size_t size);

/* Where the next bytes appended to `pending` will be. */
static inline uint64_t annex_next(const struct annex *annex)
{
	return annex->written_to + annex->pending.length;
}

/* Gives the target's pointer to a copy of the bytes. */
void *annex_share(struct annexes *annexes, const void *bytes, size_t size);
