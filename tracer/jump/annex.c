/*
 * Annexes hold the resident, the plans and the trampolines. They only fill up: a thread may be in a
 * trampoline long after its jump has gone, so nothing is used again until the engine withdraws.
 */
#include "tracer/jump/annex.h"

#include <string.h>
#include <zlib.h>

#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/space/memory.h"
#include "tracer/space/space.h"

enum { ANNEX_SIZE = 1 << 20, MOST_ANNEXES = 256, ALIGNMENT = 16 };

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
	int memory_fd = annexes->borrowed->process->space->memory_fd;

	VECTOR_EACH(annex, annexes) {
		if (annex->pending.length > 0 &&
		    !memory_poke(memory_fd, annex->written_to, annex->pending.bytes,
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
	map_deinit(&annexes->known);
	arena_deinit(&annexes->copies);
	*annexes = (struct annexes){ 0 };
}

static bool is_near(const struct annex *annex, uint64_t address)
{
	return !address || (annex->range.end <= address + arch.slot_reach &&
			    address <= annex->range.start + arch.slot_reach);
}

static struct annex *map_annex(struct annexes *annexes, uint64_t near_address, size_t size)
{
	size = align_up(size, ANNEX_SIZE);

	uint64_t start = annexes->count < MOST_ANNEXES && !annexes->has_failed
				 ? slots_map_near(annexes->borrowed, near_address, size)
				 : 0;
	if (start)
		vector_push(annexes, { .range = { start, start + size }, .written_to = start });
	if (start && is_near(&vector_last(annexes), near_address))
		return &vector_last(annexes);
	annexes->has_failed = true;
	return NULL;
}

struct annex *annex_with_room(struct annexes *annexes, uint64_t near_address, size_t size)
{
	VECTOR_EACH(annex, annexes) {
		uint64_t start = align_up(annex_next(annex), ALIGNMENT);

		if (start + size <= annex->range.end && is_near(annex, near_address)) {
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

bool annexes_contain(const struct annexes *annexes, uint64_t address)
{
	VECTOR_EACH(annex, annexes)
		if (range_contains(annex->range, address))
			return true;
	return false;
}
