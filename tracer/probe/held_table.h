/*
 * tracer/probe/held_table.h: the returns that the agent holds, as tail_calls.c does in the tracer.
 *
 * The agent includes this file. There is one table for each address space, since a coroutine may
 * resume on any thread. A chain takes the slot that its caller's stack pointer hashes to, and only
 * the thread that has this stack pointer touches it. Whatever does not fit is left to the tracer,
 * which first takes over the chain.
 */
#pragma once

#include "base/bits.h"
#include "dlang/runtime/area.h"

enum { HELD_BITS = 12, HELD_SLOTS = 1 << HELD_BITS, MOST_HELD_IN_SLOT = 5, CALLER_WAYS = 4 };

struct held_slot {
	uint64_t resume_pc, begun_at;
	uint32_t tid, count;
	struct {
		const void *step; /* the agent's */
		uint32_t probe_id;
		int32_t offset;
	} returns[MOST_HELD_IN_SLOT];
};

/* What a trigger at a return address is there for. */
enum caller_use { CALLER_OF_HELD_RETURN, CALLER_OF_UNDER };

struct held_table {
	uint64_t owners[HELD_SLOTS]; /* a stack pointer; 0 if the slot is free */
	struct held_slot slots[HELD_SLOTS];

	/* The tracer's: how many of its own chains hash to each slot, and how many are not set
	 * aside. */
	struct {
		uint32_t all, live;
	} in_tracer[HELD_SLOTS];
	uint64_t callers[HELD_SLOTS][CALLER_WAYS]; /* a cache of held_caller_key() */
	uint64_t clock;
};

static inline size_t held_index(uint64_t key)
{
	return key * HASH_MULTIPLIER >> (64 - HELD_BITS);
}

static inline uint64_t held_caller_key(uint64_t return_address, enum caller_use use)
{
	return return_address << 1 | use;
}

/* True only if the return address has its trigger. */
static inline bool held_caller_is_known(const struct held_table *table, uint64_t key)
{
	for (size_t way = 0; way < CALLER_WAYS; way++)
		if (READ_ONCE(table->callers[held_index(key)][way]) == key)
			return key > 1;
	return false;
}
