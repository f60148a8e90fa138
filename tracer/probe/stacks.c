/*
 * Kept stacks form a tree. Each frame names its caller, so stacks share their outer frames, and a
 * stack's ID is the number of its innermost frame, counted from 1.
 */
#include "tracer/probe/stacks.h"

#include "base/bits.h"
#include "base/notice.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/script/script.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/probe/unwind.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { MOST_FRAMES = 1 << 24 };

struct kept_frame {
	uint64_t symbol_id, caller;
};

void stacks_deinit(struct stacks *stacks)
{
	vector_deinit(&stacks->frames);
	map_deinit(&stacks->by_content);
}

/*
 * Telling whether a frame has a name takes all of its file's symbols. A library that no stack may
 * ever reach is not worth a wait, so libraries are read ahead only while the process runs on.
 */
void stacks_prepare_module(const struct process *process, const struct module *module)
{
	struct probes *probes = space_probes(process_space(process));
	size_t count;

	if (!program_catalog(probes->program)->takes_stacks)
		return;
	if (module->is_executable || !vm_stopped_thread(process->vm)) {
		object_symbols(module->image->object, &count);
		object_frame_ranges(module->image->object, &count);
		image_report_damage(probes->notices, module->image);
	}
}

static size_t take_native(struct thread *thread, uint64_t *symbol_ids, size_t limit)
{
	AUTO_FREE bool *are_returns = xcalloc(limit + 1, sizeof *are_returns);
	size_t count = unwind_stack(thread, symbol_ids, are_returns, limit);

	for (size_t i = 0; i < count; i++)
		symbol_ids[i] = symbol_ids_of_frame(thread, symbol_ids[i], are_returns[i]);
	return count;
}

size_t stacks_take(struct thread *thread, uint64_t kind, uint64_t *symbol_ids, size_t limit)
{
	return kind == STACK_NATIVE
		       ? take_native(thread, symbol_ids, limit)
		       : script_take_stack(thread, kind == STACK_MIXED, symbol_ids, limit);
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
	uint64_t key = frame.caller * HASH_MULTIPLIER + frame.symbol_id;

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

uint64_t stacks_keep(struct thread *thread, uint64_t kind, size_t limit)
{
	AUTO_FREE uint64_t *symbol_ids = xreallocarray(NULL, limit + 1, sizeof *symbol_ids);
	uint64_t id = 0;

	for (size_t i = stacks_take(thread, kind, symbol_ids, limit); i-- > 0;) {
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
