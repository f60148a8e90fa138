/*
 * dlang/runtime/table.h: a hash table that lives wholly in an area. A zeroed area is an empty one.
 *
 * If its bytes are damaged it loses entries, but never strays outside the area or loops.
 */
#pragma once

#include "dlang/runtime/area.h"

/* Whole words, and at least one. */
struct table_key {
	const uint8_t *bytes;
	size_t size;
};

/* These two give the offset in the area of a value of that size, or 0. A new one is not zeroed. */
uint32_t table_find(const struct area *area, struct table_key key, size_t value_size);
uint32_t table_insert(struct area *area, struct table_key key, size_t value_size);

/* A quick table_find() that looks at one entry only, and so may miss. */
uint32_t table_glance(const struct area *area, struct table_key key, size_t value_size);

/* For values of one word, in a single search. Storing 0 removes the entry. False if it is full. */
bool table_store_word(struct area *area, struct table_key key, uint64_t word);

void table_remove(struct area *area, struct table_key key);
void table_empty(struct area *area);
bool table_is_empty(const struct area *area);

/* How much of the area it takes, from the start. */
size_t table_used_size(const struct area *area);

/* For a zeroed area. Up to that many entries, a power of two, none is ever linked anew. */
void table_set_chain_count(struct area *area, uint32_t count);

/*
 * Whoever is killed while it links all entries anew loses them. So a host that may be leaves a
 * crowded table alone, and one that may not spreads it out in good time.
 */
bool table_is_crowded(const struct area *area);
void table_spread(struct area *area);

/* A zeroed cursor stands before the first entry. The table must not gain or lose any meanwhile. */
struct table_cursor {
	struct table_key key;
	uint8_t *value;
	size_t value_size;

	uint32_t chain, next;
	size_t visited;
};

bool table_next(const struct area *area, struct table_cursor *cursor);
