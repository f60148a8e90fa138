/* tracer/engine/jump/code_arena.h: memory that the target can run, and only the tracer write. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

struct thread;

struct code_arena {
	struct range range;
	bool is_for_trampolines; /* room near the program's code is scarce, so data go elsewhere */
	uint64_t written_to;
	struct buffer pending; /* what comes after that */
};

/* Zeroed, it has none. */
struct code_arenas {
	VECTOR_FIELDS(struct code_arena);
	struct thread *caller; /* maps more, while they are open */
	bool has_failed;
	VECTOR(uint64_t) crowded; /* addresses near which there is no room for another */

	struct map known; /* by their hash: data that are there already */
	struct arena copies;
};

void code_arenas_open(struct code_arenas *arenas, struct thread *caller);

/* Writes all that is pending. False if anything since code_arenas_open() has failed. */
bool code_arenas_close(struct code_arenas *arenas);

void code_arenas_deinit(struct code_arenas *arenas);

/* For a forked child, which has the same memory. */
void code_arenas_copy(struct code_arenas *copy, const struct code_arenas *original);

/*
 * An arena with room for `size` bytes near an address, or for data if that is 0; or NULL. The
 * pointer lasts until the next call.
 */
struct code_arena *code_arena_with_room(struct code_arenas *arenas, uint64_t near_address,
					size_t size);

/* Where the next bytes appended to `pending` will be. */
static inline uint64_t code_arena_next(const struct code_arena *arena)
{
	return arena->written_to + arena->pending.length;
}

/* Gives the target's pointer to a copy of the bytes. Equal data share one copy. */
void *code_arena_share(struct code_arenas *arenas, const void *bytes, size_t size);
