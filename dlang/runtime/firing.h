/*
 * dlang/runtime/firing.h: all that a running clause can learn of, or do to, the world.
 *
 * Whoever fires a probe implements these operations. Nothing is fetched until a clause asks.
 */
#pragma once

#include "base/common.h"
#include "dlang/runtime/fact.h"
#include "dlang/runtime/fault.h"

/*
 * A symbol ID stands for an address in a target. It is a number other than 0 that stays meaningful
 * after the target has gone, so records and keys hold symbol IDs and only the output names them.
 * Addresses that differ by less than the precision asked for give the same ID.
 */
enum symbol_precision {
	PRECISION_ADDRESS,
	PRECISION_FRAME,          /* the address, or in code without names its function */
	PRECISION_RETURN_ADDRESS, /* the same, but it belongs to the call before it */
	PRECISION_SYMBOL,
	PRECISION_MODULE,
};

/* The highest IDs of stacks stand for the firing thread's own. */
#define STACK_NATIVE UINT64_MAX       /* ustack() */
#define STACK_MIXED (UINT64_MAX - 1)  /* jstack() */
#define STACK_SCRIPT (UINT64_MAX - 2) /* scriptstack() */

enum { DEEPEST_STACK = 1 << 16 }; /* ustackdepth counts no further */

enum intervention {
	INTERVENE_RAISE, /* the value is a signal */
	INTERVENE_STOP,
	INTERVENE_CHILL,    /* the value is nanoseconds */
	INTERVENE_OVERRIDE, /* the value is the result of the call that is being entered */
};

enum variable_state {
	VARIABLE_IN_TARGET,   /* at the address given */
	VARIABLE_COPIED,      /* it has no address, so its bytes were copied */
	VARIABLE_UNAVAILABLE, /* it is optimised out */
	VARIABLE_UNREADABLE,  /* the way to it leads through the bad address given */
};

struct firing;

struct firing_operations {
	uint64_t (*fact)(struct firing *firing, enum fact fact, uint64_t subject);

	/* Writes at most `size` bytes, the NUL included. */
	void (*text_fact)(struct firing *firing, enum text_fact fact, uint64_t subject, char *text,
			  size_t size);

	/* Copy from and to the firing process. They return how many leading bytes they could. */
	size_t (*read)(struct firing *firing, uint64_t address, void *bytes, size_t size);
	size_t (*write)(struct firing *firing, uint64_t address, const void *bytes, size_t size);

	/*
	 * Stores at most `limit` symbol IDs, innermost first, and returns how many. `id` is one of
	 * STACK_*, or what FACT_USTACK_ID or FACT_JSTACK_ID once gave; any other is an empty stack.
	 */
	size_t (*stack)(struct firing *firing, uint64_t id, uint64_t *symbol_ids, size_t limit);
	uint64_t (*symbol_id)(struct firing *firing, uint64_t address,
			      enum symbol_precision precision);

	/* A variable of dlang/target.h. `bytes` has room for it, or is NULL if it is very large. */
	enum variable_state (*locate)(struct firing *firing, uint32_t id, void *bytes,
				      uint64_t *address);

	/* False if it could not be done. */
	bool (*intervene)(struct firing *firing, enum intervention what, uint64_t value);
	bool (*watch)(struct firing *firing, uint64_t address, uint64_t size);
	void (*unwatch)(struct firing *firing, uint64_t address);
};

/* A task, such as a goroutine, runs now on this thread and now on that. */
struct task_name {
	uint32_t process;
	uint64_t address; /* of its descriptor, which a later task may get; 0 for no task */
	uint64_t id;
};

/* The implementer embeds this in a structure of its own. */
struct firing {
	const struct firing_operations *operations;

	/*
	 * For a function's entry and return, a number that is the same at both and lower for the
	 * functions that it calls: in essence the stack pointer. Otherwise 0.
	 */
	uint64_t frame;

	/* If there is one, the self-> variables are its own. Only the tracer sets this. */
	struct task_name task;

	/* Only the agent sets this. The IDs of stacks from 1 up to it are known to be in use. */
	uint32_t kept_stacks;

	/* At the entry or return of a script's function, its symbol ID. Otherwise 0. */
	uint32_t callee;

	/*
	 * Where FACT_ARGUMENT has no true value to give, it sets this and gives the fault's value.
	 * The machine raises the fault, and puts back FAULT_UNKNOWN.
	 */
	enum fault_code argument_fault;
};

/*
 * A task's stack can move. Its frames hold a number for the task, of which 30 bits count, and the
 * distance from the top of that stack.
 */
static inline uint64_t frame_of_task(uint32_t task, uint32_t distance)
{
	return (uint64_t)(task | 3U << 30) << 32 | (UINT32_MAX - distance);
}

/* A positive int, or 0 for a frame that is an address. */
static inline uint32_t frame_task(uint64_t frame)
{
	return frame >> 63 ? (frame >> 32) & INT32_MAX : 0;
}
