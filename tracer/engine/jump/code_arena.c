/*
 * Code arenas hold the agent, the plans and the trampolines. They only fill up: a thread may be in
 * a trampoline long after its jump has gone, so nothing is used again until the engine withdraws.
 */
#include "tracer/engine/jump/code_arena.h"

#include <string.h>

#include "tracer/space/placement.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

enum { CODE_ARENA_SIZE = 512 << 10, MOST_CODE_ARENAS = 1024, ALIGNMENT = 16 };

struct known_data {
	uint64_t address;
	size_t size;
	uint8_t bytes[];
};

void code_arenas_open(struct code_arenas *arenas, struct thread *caller)
{
	arenas->caller = caller;
	arenas->has_failed = false;
}

bool code_arenas_close(struct code_arenas *arenas)
{
	const struct space *space = thread_space(arenas->caller);

	VECTOR_EACH(arena, arenas) {
		if (arena->pending.length > 0 &&
		    !vm_write(&space->vm, arena->written_to, arena->pending.bytes,
			      arena->pending.length))
			arenas->has_failed = true;
		arena->written_to = code_arena_next(arena);
		buffer_deinit(&arena->pending);
	}
	arenas->caller = NULL;
	return !arenas->has_failed;
}

void code_arenas_deinit(struct code_arenas *arenas)
{
	VECTOR_EACH(arena, arenas)
		buffer_deinit(&arena->pending);
	vector_deinit(arenas);
	vector_deinit(&arenas->crowded);
	map_deinit(&arenas->known);
	arena_deinit(&arenas->copies);
	*arenas = (struct code_arenas){ 0 };
}

void code_arenas_copy(struct code_arenas *copy, const struct code_arenas *original)
{
	VECTOR_EACH(arena, original)
		vector_push(copy, *arena);
}

static bool is_near(struct range range, uint64_t address)
{
	uint64_t reach = placement_farthest();

	return range.end <= address + reach && address <= range.start + reach;
}

static bool suits(const struct code_arena *arena, uint64_t near_address)
{
	return near_address ? arena->is_for_trampolines && is_near(arena->range, near_address)
			    : !arena->is_for_trampolines;
}

static bool is_crowded(const struct code_arenas *arenas, uint64_t near_address)
{
	VECTOR_EACH(address, &arenas->crowded)
		if (near_address && is_near((struct range){ *address, *address }, near_address))
			return true;
	return false;
}

/* An arena that the kernel has not put near enough is kept for data. */
static struct code_arena *map_code_arena(struct code_arenas *arenas, uint64_t near_address,
					 size_t size)
{
	if (arenas->has_failed || is_crowded(arenas, near_address))
		return NULL;
	size = align_up(size, CODE_ARENA_SIZE);

	uint64_t start = arenas->count < MOST_CODE_ARENAS
				 ? (near_address ? placement_map_apart : placement_map_near)(
					   arenas->caller, CHANGE_CODE_ARENA, near_address, size)
				 : 0;
	arenas->has_failed = !start;
	if (!start)
		return NULL;

	struct range range = { start, start + size };
	vector_push(arenas, { .range = range,
			      .is_for_trampolines = near_address && is_near(range, near_address),
			      .written_to = start });
	if (suits(&vector_last(arenas), near_address))
		return &vector_last(arenas);
	vector_push(&arenas->crowded, near_address);
	return NULL;
}

struct code_arena *code_arena_with_room(struct code_arenas *arenas, uint64_t near_address,
					size_t size)
{
	VECTOR_EACH(arena, arenas) {
		uint64_t start = align_up(code_arena_next(arena), ALIGNMENT);

		if (start + size <= arena->range.end && suits(arena, near_address)) {
			buffer_repeat(&arena->pending, 0, start - code_arena_next(arena));
			return arena;
		}
	}
	return map_code_arena(arenas, near_address, size);
}

void *code_arena_share(struct code_arenas *arenas, const void *bytes, size_t size)
{
	if (size == 0)
		return NULL;

	uint64_t hash = map_key_of(bytes, size);
	struct known_data *known = map_get(&arenas->known, hash);
	if (!known || known->size != size || memcmp(known->bytes, bytes, size) != 0) {
		struct code_arena *arena = code_arena_with_room(arenas, 0, size);
		if (!arena)
			return NULL;

		known = arena_alloc(&arenas->copies, sizeof *known + size);
		*known = (struct known_data){ code_arena_next(arena), size };
		memcpy(known->bytes, bytes, size);
		map_put(&arenas->known, hash, known);
		buffer_append(&arena->pending, bytes, size);
	}
	return (void *)(uintptr_t)known->address;
}
