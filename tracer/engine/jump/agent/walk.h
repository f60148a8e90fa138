/* tracer/engine/jump/agent/walk.h: searching the stack table, and walking a stack by its rules. */
#pragma once

#include "tracer/engine/jump/agent/agent.h"

#define MISS UINT64_MAX

struct table_search {
	struct stack_table *table;
	uint64_t version, mask;
};

static inline struct table_search search_begin(const struct shared_thread_buffer *buffer)
{
	struct stack_table *table = buffer->stack_table;
	uint64_t version = __atomic_load_n(&table->version, __ATOMIC_ACQUIRE);

	return (struct table_search){ table, version & ~1ULL,
				      READ_ONCE(table->mask) % STACK_TABLE_ROWS };
}

/* Whether all that has been found since its beginning can be believed. */
static inline bool search_is_sound(const struct table_search *search)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return READ_ONCE(search->table->version) == search->version;
}

static inline const struct stack_row *search_find(const struct table_search *search,
						  enum stack_topic topic, uint64_t number)
{
	return stack_table_find(search->table, search->mask, topic, number);
}

struct walked {
	uint64_t count;   /* or MISS */
	uint64_t last_pc; /* if the count has reached the limit */
	bool has_left_trail;
};

/* `kind` is one of STACK_*. The limit is not 0. `symbol_ids` and `trail` may be NULL. */
struct walked walk_stack(struct shared_thread_buffer *buffer, uint64_t kind, uint64_t *symbol_ids,
			 size_t limit, struct trail *trail);

/* The one trail that such a walk from here may have left. */
struct trail *walk_choose_trail(const struct shared_thread_buffer *buffer);

/* Whether such a walk would now go just as the one that left the trail. */
bool walk_repeats(struct shared_thread_buffer *buffer, uint64_t kind, size_t limit,
		  const struct trail *trail);
