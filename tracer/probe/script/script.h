/* tracer/probe/script/script.h: stacks with the frames of the script that a thread is running. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct image;
struct module;
struct probes;
struct space;
struct thread;

/* What is known of the runtimes in all files. Zeroed, it is empty and ready. */
struct scripts {
	struct map by_image;
	struct taking *taking; /* kept for its memory */
};

/* What one stack of a thread leaves for the next. */
struct script_thread {
	struct address_list used_blocks; /* see peek_begin() */
	uint64_t thread_pointer;         /* as it was at its latest stack */

	/* Where it has the thread-local variables of the runtime that last asked. */
	struct runtime_block {
		const struct image *image;
		uint64_t bias, address;
	} block;
};

void scripts_deinit(struct scripts *scripts);

/* Reads the symbols for which the first such stack, if any, would keep its thread waiting. */
void script_prepare_module(struct probes *probes, const struct module *module);

/* Stores at most `limit` symbol IDs, innermost first, and returns how many. */
size_t script_take_stack(struct thread *thread, bool shows_native, uint64_t *symbol_ids,
			 size_t limit);

/* Whether a runtime is loaded, and the D program may ask for its frames. */
bool script_may_have_frames(const struct space *space);

/* Does some of the work of a stack while the thread still runs, so that its stop is shorter. */
void script_expect_stack(struct thread *thread);

/* Whether the D program may ask for frames that can only be read while they are current. */
bool script_needs_live_thread(const struct thread *thread);
