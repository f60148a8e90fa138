/*
 * Annexes hold the resident, the plans and the trampolines. They only fill up: a thread may be in a
 * trampoline long after its jump has gone, so nothing is used again until the engine withdraws.
 */
#include "tracer/jump/annex.h"

#include <string.h>
#include <zlib.h>

#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/space/access.h"
#include "tracer/space/placement.h"
#include "tracer/space/space.h"

enum { ANNEX_SIZE = 512 << 10, MOST_ANNEXES = 1024, ALIGNMENT = 16 };

struct known_data {
	uint64_t address;
	size_t size;
	uint8_t bytes[];
};

void annexes_open(struct annexes *annexes, struct thread *borrowed)
{
	annexes->borrowed = borrowed;
	annexes->has_failed = false;
}

bool annexes_close(struct annexes *annexes)
{
	const struct space *space = annexes->borrowed->process->space;

	VECTOR_EACH(annex, annexes) {
		if (annex->pending.length > 0 &&
		    !space_write(space, annex->written_to, annex->pending.bytes,
				 annex->pending.length))
			annexes->has_failed = true;
		annex->written_to = annex_next(annex);
		buffer_deinit(&annex->pending);
	}
	annexes->borrowed = NULL;
	return !annexes->has_failed;
}

void annexes_deinit(struct annexes *annexes)
{
	VECTOR_EACH(annex, annexes)
		buffer_deinit(&annex->pending);
	vector_deinit(annexes);
	vector_deinit(&annexes->crowded);
	map_deinit(&annexes->known);
	arena_deinit(&annexes->copies);
	*annexes = (struct annexes){ 0 };
}

void annexes_copy(struct annexes *copy, const struct annexes *original)
{
	VECTOR_EACH(annex, original)
		vector_push(copy, *annex);
}

static bool is_near(struct range range, uint64_t address)
{
	return range.end <= address + arch.slot_reach && address <= range.start + arch.slot_reach;
}

static bool suits(const struct annex *annex, uint64_t near_address)
{
	return near_address ? annex->is_for_trampolines && is_near(annex->range, near_address)
			    : !annex->is_for_trampolines;
}

static bool is_crowded(const struct annexes *annexes, uint64_t near_address)
{
	VECTOR_EACH(address, &annexes->crowded)
		if (near_address && is_near((struct range){ *address, *address }, near_address))
			return true;
	return false;
}

/* One that has not come to lie near enough is left for data. */
static struct annex *map_annex(struct annexes *annexes, uint64_t near_address, size_t size)
{
	if (annexes->has_failed || is_crowded(annexes, near_address))
		return NULL;
	size = align_up(size, ANNEX_SIZE);

	uint64_t start = annexes->count < MOST_ANNEXES
				 ? (near_address ? placement_map_apart : placement_map_near)(
					   annexes->borrowed, near_address, size)
				 : 0;
	annexes->has_failed = !start;
	if (!start)
		return NULL;

	struct range range = { start, start + size };
	vector_push(annexes, { .range = range,
			       .is_for_trampolines = near_address && is_near(range, near_address),
			       .written_to = start });
	if (suits(&vector_last(annexes), near_address))
		return &vector_last(annexes);
	vector_push(&annexes->crowded, near_address);
	return NULL;
}

struct annex *annex_with_room(struct annexes *annexes, uint64_t near_address, size_t size)
{
	VECTOR_EACH(annex, annexes) {
		uint64_t start = align_up(annex_next(annex), ALIGNMENT);

		if (start + size <= annex->range.end && suits(annex, near_address)) {
			buffer_repeat(&annex->pending, 0, start - annex_next(annex));
			return annex;
		}
	}
	return map_annex(annexes, near_address, size);
}

void *annex_share(struct annexes *annexes, const void *bytes, size_t size)
{
	if (size == 0)
		return NULL;

	uint64_t hash = crc32_z(0, bytes, size);
	struct known_data *known = map_get(&annexes->known, hash);
	if (!known || known->size != size || memcmp(known->bytes, bytes, size) != 0) {
		struct annex *annex = annex_with_room(annexes, 0, size);
		if (!annex)
			return NULL;

		known = arena_alloc(&annexes->copies, sizeof *known + size);
		*known = (struct known_data){ annex_next(annex), size };
		memcpy(known->bytes, bytes, size);
		map_put(&annexes->known, hash, known);
		buffer_append(&annex->pending, bytes, size);
	}
	return (void *)(uintptr_t)known->address;
}
