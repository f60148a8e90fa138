/*
 * Kept stacks form a tree. Each frame names its caller, so stacks share their outer frames, and a
 * stack's ID is the number of its innermost frame, counted from 1.
 */
#include "tracer/probe/stacks.h"

#include "base/notice.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/probe/unwind.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { MOST_FRAMES = 1 << 24 };

struct kept_frame {
	uint64_t symbol_id, caller;
};

void stacks_deinit(struct stacks *stacks)
{
	vector_deinit(&stacks->frames);
	map_deinit(&stacks->by_content);
}

size_t stacks_take(struct thread *thread, uint64_t *symbol_ids, size_t limit)
{
	AUTO_FREE bool *are_returns = xcalloc(limit + 1, sizeof *are_returns);
	size_t count = unwind_stack(thread, symbol_ids, are_returns, limit);

	for (size_t i = 0; i < count; i++) {
		symbol_ids_module_at(thread, symbol_ids[i]);
		symbol_ids[i] = symbol_ids_intern(
			thread_probes(thread)->symbol_ids, thread_space(thread), symbol_ids[i],
			are_returns[i] ? PRECISION_RETURN_ADDRESS : PRECISION_ADDRESS);
	}
	return count;
}

size_t stacks_recall(const struct stacks *stacks, uint64_t id, uint64_t *symbol_ids, size_t limit)
{
	size_t count = 0;

	for (; count < limit && id > 0 && id <= stacks->frames.count; count++) {
		symbol_ids[count] = stacks->frames.items[id - 1].symbol_id;
		id = stacks->frames.items[id - 1].caller;
	}
	return count;
}

/* Two frames can hash to the same key, and the later one then takes the next free key. */
static uint64_t keep_frame(struct stacks *stacks, struct kept_frame frame)
{
	uint64_t key = frame.caller * 0x9e3779b97f4a7c15 + frame.symbol_id;

	for (uint64_t id; (id = (uintptr_t)map_get(&stacks->by_content, key)); key++) {
		const struct kept_frame *known = &stacks->frames.items[id - 1];

		if (known->symbol_id == frame.symbol_id && known->caller == frame.caller)
			return id;
	}
	if (stacks->frames.count == MOST_FRAMES)
		return 0;
	vector_push(&stacks->frames, frame);
	map_put(&stacks->by_content, key, (void *)(uintptr_t)stacks->frames.count);
	return stacks->frames.count;
}

uint64_t stacks_keep(struct thread *thread, size_t limit)
{
	AUTO_FREE uint64_t *symbol_ids = xreallocarray(NULL, limit + 1, sizeof *symbol_ids);
	uint64_t id = 0;

	for (size_t i = stacks_take(thread, symbol_ids, limit); i-- > 0;) {
		id = keep_frame(&thread_probes(thread)->stacks,
				(struct kept_frame){ symbol_ids[i], id });
		if (!id) {
			notice(thread->tasks->notices,
			       "ustackid() has kept %d frames, and gives 0 for new stacks",
			       MOST_FRAMES);
			break;
		}
	}
	return id;
}
