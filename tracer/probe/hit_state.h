/*
 * tracer/probe/hit_state.h: what a thread's hits leave for its later ones, apart from D's
 * variables.
 *
 * The agent includes this file. While a thread has a thread buffer its state is in there, where the
 * target can overwrite it, so no number in it is trusted.
 */
#pragma once

#include "dlang/runtime/area.h"

/* --- vtimestamp; see virtual_time.c --- */

struct virtual_clock {
	uint64_t cost_ns; /* of all the thread's stops so far */

	/* As of the last reading. */
	uint64_t virtual_ns, cpu_ns, cost_taken_ns;
};

/* Never 0, and greater at each reading. `own_ns` is what the reading itself costs. */
static inline uint64_t virtual_clock_read(struct virtual_clock *clock, uint64_t cpu_ns,
					  uint64_t own_ns)
{
	uint64_t cost_ns = READ_ONCE(clock->cost_ns);
	uint64_t unchanged_ns = clock->cpu_ns + cost_ns - clock->cost_taken_ns + own_ns;

	clock->virtual_ns += cpu_ns > unchanged_ns ? cpu_ns - unchanged_ns : 1;
	clock->cpu_ns = GREATER(cpu_ns, clock->cpu_ns);
	clock->cost_taken_ns = cost_ns;
	return clock->virtual_ns;
}

/* --- --under and --depth; see narrow.c --- */

/* Where the thread is in the call graph. */
struct narrowing {
	uint64_t resume_pc, resume_sp,
		frame;            /* of the call that it is under; the pc is 0 outside one */
	uint64_t script_depth;    /* how many calls of a script's functions are in progress */
	uint32_t is_under_script; /* the outermost of those is of the function that --under names */
	uint32_t is_binding;      /* the dynamic linker is looking up a function */
	uint64_t frame_count;
};

struct hit_state {
	int32_t last_errno;
	struct virtual_clock clock;
	struct narrowing narrowing;

	/* Of the probed calls in progress, outermost first, as far as one beyond the --depth. */
	uint64_t frames[];
};

/*
 * Whether a frame is within a call of the function that --under names. A return that a tail call
 * has put off (tail_calls.h) fires after the caller has resumed, and goes by the frame that it had.
 */
static inline bool narrowing_is_under(struct narrowing *narrowing, uint64_t frame)
{
	if (narrowing->resume_pc && frame > narrowing->frame)
		narrowing->resume_pc = 0;
	return narrowing->resume_pc != 0 || narrowing->is_under_script;
}

static inline void narrowing_begin(struct hit_state *state, uint64_t resume_pc, uint64_t resume_sp,
				   uint64_t frame)
{
	state->narrowing = (struct narrowing){ resume_pc, resume_sp, frame, .frame_count = 1,
					       .is_binding = state->narrowing.is_binding };
	state->frames[0] = frame;
}

static inline void narrowing_note_resumption(struct narrowing *narrowing, uint64_t pc, uint64_t sp)
{
	if (narrowing->resume_pc == pc && narrowing->resume_sp == sp)
		narrowing->resume_pc = 0;
}

/* Before a firing. The frame is a probed call's, or else only the stack pointer. */
static inline bool narrowing_is_within(struct hit_state *state, size_t depth, uint64_t frame,
				       bool is_call)
{
	size_t count = READ_ONCE(state->narrowing.frame_count);

	count = LESSER(count, depth + 1);
	while (count > 0 && state->frames[count - 1] < frame)
		count--;
	if (is_call && count <= depth && (count == 0 || state->frames[count - 1] != frame))
		state->frames[count++] = frame;
	state->narrowing.frame_count = count;
	return count + state->narrowing.script_depth <= depth;
}

/* After a return. The caller's next call may have a lower frame, as with arguments on the stack. */
static inline void narrowing_note_return(struct hit_state *state, size_t depth, uint64_t frame)
{
	size_t count = READ_ONCE(state->narrowing.frame_count);

	if (count - 1 <= depth && state->frames[count - 1] == frame &&
	    !(state->narrowing.resume_pc && count == 1))
		state->narrowing.frame_count = count - 1;
}
