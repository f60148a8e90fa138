/*
 * The hook before a call such as mmap() stops its thread only if the call touches a guarded range:
 * a module's code, or memory of ours. The table of those ranges is in the target, and is rewritten
 * while threads read it. A thread that sees its version change asks the tracer.
 */
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/space/memory_call.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { MOST_GUARDED = 2048 };

bool guard_reserve(struct jump_engine *engine)
{
	size_t size = MOST_GUARDED * sizeof(struct range);
	struct code_arena *arena = code_arena_with_room(&engine->arenas, 0, size);

	if (arena) {
		engine->guard_table = code_arena_next(arena);
		buffer_repeat(&arena->pending, 0, size);
	}
	return arena != NULL;
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->start, ((const struct range *)b)->start);
}

/* Ranges that touch become one, and so do all that the table has no room for. */
static void sort_and_join(struct range_list *ranges)
{
	size_t count = 0;

	vector_sort(ranges, compare_ranges);
	VECTOR_EACH(range, ranges) {
		struct range *last = count ? &ranges->items[count - 1] : NULL;

		if (last && (range->start <= last->end || count == MOST_GUARDED))
			last->end = GREATER(last->end, range->end);
		else
			ranges->items[count++] = *range;
	}
	ranges->count = count;
}

void jump_note_layout(struct space *space)
{
	struct jump_engine *engine = jump_engine_of(space);
	struct space_page *space_page = engine ? engine->buffers.space_page : NULL;
	AUTO_VECTOR struct range_list ranges = { 0 };

	if (!space_page)
		return;
	undo_list_mappings(&space->vm.undo, CHANGES_TO_LAYOUT, &ranges);
	VECTOR_EACH(module, &space->modules)
		vector_push(&ranges, module_code(*module));
	sort_and_join(&ranges);

	__atomic_add_fetch(&space_page->guard.version, 1, __ATOMIC_SEQ_CST);
	vm_write(&space->vm, engine->guard_table, ranges.items,
		 ranges.count * sizeof *ranges.items);
	space_page->guard.ranges = (const struct range *)(uintptr_t)engine->guard_table;
	space_page->guard.count = ranges.count;
	space_page->guard.heap_start = space->heap_start;
	__atomic_add_fetch(&space_page->guard.version, 1, __ATOMIC_SEQ_CST);
}

bool jump_make_way(struct space *space, const struct memory_call *call)
{
	struct jump_engine *engine = jump_engine_of(space);
	AUTO_VECTOR struct range_list ranges = { 0 };

	if (!jump_is_installed(engine))
		return false;
	undo_list_mappings(&space->vm.undo, CHANGES_FOR_AGENT, &ranges);
	VECTOR_EACH(range, &ranges) {
		if (memory_call_touches(call, *range)) {
			engine->is_in_the_way = engine->is_paused = true;
			jump_stop_the_world(engine);
			return true;
		}
	}
	return false;
}

void jump_pause(struct space *space, const struct memory_call *call)
{
	struct jump_engine *engine = jump_engine_need(space);
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);

	engine->is_paused = true;
	VECTOR_EACH(thread, &threads)
		if (!thread_is_running(*thread))
			trampoline_enter_from_island(engine, *thread);
	VECTOR_EACH(patch, &engine->patches)
		if (memory_call_touches(call, (*patch)->covered) ||
		    ((*patch)->island &&
		     memory_call_touches(call, memory_call_range((*patch)->island, JUMP_SIZE))))
			patch_retire(engine, *patch);
}

bool jump_is_paused(const struct space *space)
{
	return jump_engine_of(space) && jump_engine_of(space)->is_paused;
}

void jump_unpause(struct space *space)
{
	struct jump_engine *engine = jump_engine_of(space);

	if (engine) {
		engine->is_paused = false;
		engine->engines->has_work = true;
	}
}
