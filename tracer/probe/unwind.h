/* tracer/probe/unwind.h: a stopped thread's call stack, with no need for frame pointers. */
#pragma once

#include "base/bits.h"
#include "symbols/cfi.h"

struct thread;

struct unwinder {
	struct cfi_frame frame;

	/* Set this before the start, or to NULL. It is cfi_step() for a frame in no module. */
	enum cfi_outcome (*step_generated_code)(struct unwinder *walk);

	struct cfi_stack stack;
	struct thread *thread;
	size_t depth;
	uint64_t signature_mask;

	/* Two, as a frame can lie across a boundary. */
	struct stack_page {
		uint64_t address; /* 0 while it is empty */
		uint64_t words[SMALLEST_PAGE / sizeof(uint64_t)];
	} pages[2];
};

/* To the innermost frame, and then to each caller. False if there is none. */
bool unwinder_start(struct unwinder *walk, struct thread *thread);
bool unwinder_step(struct unwinder *walk);

/*
 * Repeats a step of the latest walk, to no effect but that the CPU's caches then hold what it
 * needs. The thread may be running.
 */
void unwinder_rehearse(struct unwinder *walk, struct cfi_frame frame);

/* What the next step would do, as a rule that holds for any frame with this pc in this role. */
struct flat_rule unwinder_flatten(struct unwinder *walk);

/*
 * Stores at most `limit` addresses, the pc first, and returns how many. If `are_returns` is not
 * NULL, it is told which are return addresses: all but the pc and those that a signal interrupted.
 */
size_t unwind_stack(struct thread *thread, uint64_t *addresses, bool *are_returns, size_t limit);

/* The frame of the innermost function's caller. Only the registers that calls preserve are true. */
bool unwind_caller(struct thread *thread, struct cfi_frame *out);
