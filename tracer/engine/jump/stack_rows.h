/* tracer/engine/jump/stack_rows.h: the tracer's side of an address space's stack table. */
#pragma once

#include "tracer/engine/jump/agent/stack_table.h"

/* Zeroed, it has no table, and can only be cleared. */
struct stack_rows {
	struct stack_table *table; /* shared with the target */
	size_t capacity, count;    /* of rows */
	size_t words_used;
	uint64_t additions; /* ever */
	bool has_bare;      /* a row says that an address is in no module */
};

/* The table is all zeros. */
void stack_rows_init(struct stack_rows *rows, struct stack_table *table);
void stack_rows_clear(struct stack_rows *rows);

struct stack_row *stack_rows_find(const struct stack_rows *rows, enum stack_topic topic,
				  uint64_t number);

/* These may forget all other rows to make room. The first sets the row's key; a row that is there
 * already only gains an ID if it has none. */
void stack_rows_add(struct stack_rows *rows, enum stack_topic topic, uint64_t number,
		    struct stack_row row);
void stack_rows_add_kept(struct stack_rows *rows, uint64_t id, const uint64_t *symbol_ids,
			 size_t count);
