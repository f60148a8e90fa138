/*
 * tracer/engine/jump/agent/stack_table.h: what the tracer has told the agent about stacks.
 *
 * It is a cache, one for each address space. The agent searches it, and on a miss puts its question
 * to the tracer, which answers and adds the rows that were missing. Only the tracer writes here.
 * Rows are added while threads search. Any other change makes the version odd while it lasts, and a
 * thread that sees the version change asks the tracer.
 */
#pragma once

#include "base/bits.h"
#include "dlang/runtime/fact.h"
#include "symbols/flat_rule.h"

enum {
	STACK_TABLE_BITS = 18,
	STACK_TABLE_ROWS = 1 << STACK_TABLE_BITS,
	STACK_TABLE_WORDS = 1 << 20,
	STACK_TABLE_PROBES = 64, /* how far a row may be from its first choice of a place */
	STACK_TOPIC_BITS = 8,
};

/* A row's key is a topic and a number, which is an address unless the comment says otherwise. */
enum stack_topic {
	/* The row has a frame's rule, and its symbol ID or, until one has been needed, 0. */
	TOPIC_INNERMOST = 1,
	TOPIC_INTERRUPTED,
	TOPIC_RETURN,

	/* It has the ID of a kept stack and where its frames are. */
	TOPIC_KEPT_ID,   /* the number is that ID */
	TOPIC_KEPT_HASH, /* the number is stack_hash() of the frames */

	/* It has a symbol ID. */
	TOPIC_BARE_PAGE, /* the number of a page in no module, whose IDs are consecutive */
	TOPIC_SYMBOL,    /* add an enum symbol_precision to this */
};

struct stack_row {
	uint64_t key; /* 0 while the place is free */
	uint64_t id;
	union {
		struct flat_rule rule;
		struct {
			uint32_t first_word, frame_count;
		};
	};
};

struct stack_table {
	uint64_t version;
	uint64_t mask; /* the number of places in use, less 1 */
	_Alignas(SMALLEST_PAGE) struct stack_row rows[STACK_TABLE_ROWS];
	uint64_t words[STACK_TABLE_WORDS]; /* the symbol IDs of kept stacks */
};

static inline bool stack_key_holds(uint64_t number)
{
	return number >> (64 - STACK_TOPIC_BITS) == 0;
}

static inline uint64_t stack_key(enum stack_topic topic, uint64_t number)
{
	return number << STACK_TOPIC_BITS | topic;
}

static inline uint64_t stack_hash(const uint64_t *symbol_ids, size_t count)
{
	uint64_t hash = count;

	for (size_t i = 0; i < count; i++)
		hash = (hash + symbol_ids[i]) * HASH_MULTIPLIER;
	return hash >> STACK_TOPIC_BITS;
}

/* Where a search starts, once it is masked. */
static inline uint64_t stack_key_place(uint64_t key)
{
	return key * HASH_MULTIPLIER >> (64 - STACK_TABLE_BITS);
}

static inline struct stack_row *stack_table_find(struct stack_table *table, uint64_t mask,
						 enum stack_topic topic, uint64_t number)
{
	uint64_t key = stack_key(topic, number);

	for (uint64_t i = 0; i < STACK_TABLE_PROBES && stack_key_holds(number); i++) {
		struct stack_row *row = table->rows + ((stack_key_place(key) + i) & mask);
		uint64_t found = __atomic_load_n(&row->key, __ATOMIC_ACQUIRE);

		if (__builtin_expect(found == key, true))
			return row;
		if (found == 0)
			break;
	}
	return NULL;
}

/* One of struct firing_operations, which the agent leaves to the tracer. */
struct stack_question {
	enum { ASK_STACK, ASK_FACT, ASK_SYMBOL_ID } operation;
	uint64_t arguments[2];
	uint64_t pc;
	uint64_t *symbol_ids; /* for ASK_STACK: room in the thread buffer */
	uint64_t answer;      /* the tracer's */
};

/* --- Each thread's own cache, which only the agent uses; see walk.c --- */

enum { TRAIL_COUNT = 64, LONGEST_TRAIL = 37 };

struct walk_start {
	uint64_t kind, limit;
	uint64_t pc, sp, fp;
};

struct trail {
	uint64_t stack_id; /* to which it led; 0 if it is of no use */
	struct walk_start start;
	uint64_t version; /* of the table */
	uint32_t length;
	bool needs_fp;
	uint32_t offsets[LONGEST_TRAIL]; /* from the stack pointer */
	uint64_t words[LONGEST_TRAIL];
};
