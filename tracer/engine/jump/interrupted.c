/*
 * A signal frame holds the pc that it interrupted, and a jump must not overwrite an instruction
 * that one may go back to. The tracer sees each handler start, and counts it against that pc until
 * it sees a handler return there. One that never does, as when a scheduler of user-level threads
 * puts the pc away for later, counts for ever.
 *
 * Frames from before the tracer came are sought on the stacks.
 */
#include <string.h>

#include "symbols/object.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/state.h"
#include "tracer/image/image.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/go_calls.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

enum { DEEPEST_SEARCH = 8 << 20, MOST_STACKS = 4 };

static void count(struct jump_engine *engine, uint64_t pc, intptr_t change)
{
	intptr_t frames = (intptr_t)map_get(&engine->interrupted, pc) + change;

	if (frames > 0)
		map_put(&engine->interrupted, pc, (void *)frames);
	else
		map_remove(&engine->interrupted, pc);
}

void jump_note_handler(struct thread *thread, uint64_t pc)
{
	struct jump_engine *engine = jump_engine_of(thread_space(thread));

	if (engine && !engine->refusal)
		count(engine, pc, 1);
}

void jump_note_handler_return(struct thread *thread)
{
	struct jump_engine *engine = jump_engine_of(thread_space(thread));

	if (!engine)
		return;
	count(engine, thread_position(thread).pc, -1);
	thread->call.watched |= calls_entry_is_early(thread);
	if (engine_thread(thread)->buffer)
		trampoline_admit(engine, thread);
}

/* Go keeps the pc of a goroutine that it has preempted on that goroutine's stack. */
bool interrupted_at(const struct jump_engine *engine, const struct module *module, uint64_t pc)
{
	return map_get(&engine->interrupted, pc) ||
	       (engine->space->vm.processes.items[0]->role != ROLE_COMMAND && module_is_go(module));
}

static bool ends_a_handler(const struct space *space, uint64_t address)
{
	const struct module *module = space_module_at(space, address);
	if (!module)
		return false;

	const uint8_t *code = module_file_bytes(module, address, frame_convention.sigreturn_size);
	return code &&
	       memcmp(code, frame_convention.sigreturn_code, frame_convention.sigreturn_size) == 0;
}

/* Gives the stack pointer that the outermost frame saved, or 0. */
static uint64_t search_stack(struct jump_engine *engine, const struct thread *thread,
			     struct range stack)
{
	size_t size = LESSER(stack.end - stack.start, DEEPEST_SEARCH);
	AUTO_FREE uint64_t *words = xmalloc(size);
	size_t word_count = memory_copy_in(thread->tid, stack.start, words, size) / sizeof *words;
	size_t to_pc = 1 + frame_convention.saved_pc_offset / sizeof *words;
	size_t to_sp =
		1 + frame_convention.saved_register_offset(frame_convention.sp) / sizeof *words;
	uint64_t outer_sp = 0;

	for (size_t i = 0; i + GREATER(to_pc, to_sp) < word_count; i++) {
		if (ends_a_handler(engine->space, words[i])) {
			count(engine, words[i + to_pc], 1);
			outer_sp = words[i + to_sp];
		}
	}
	return outer_sp;
}

/* A handler's return has taken one word off, and a frame on a signal stack leads to another. */
static void search_thread(struct jump_engine *engine, struct thread *thread,
			  const struct mappings *mappings)
{
	uint64_t sp = thread_position(thread).sp - sizeof sp;

	for (int i = 0; i < MOST_STACKS; i++) {
		const struct mapping *mapping = mappings_find(mappings, sp);
		if (!mapping)
			return;

		struct range stack = { align_down(sp, sizeof sp), mapping->range.end };
		sp = search_stack(engine, thread, stack);
		if (range_contains(stack, sp))
			return;
	}
}

void interrupted_search_stacks(struct jump_engine *engine)
{
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);
	AUTO_MAPPINGS struct mappings mappings = { 0 };

	if (threads.count > 0 && procfs_mappings(threads.items[0]->tid, &mappings))
		VECTOR_EACH(thread, &threads)
			if ((*thread)->process->role != ROLE_COMMAND)
				search_thread(engine, *thread, &mappings);
}
