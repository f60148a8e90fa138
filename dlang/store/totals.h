/* dlang/store/totals.h: the master copy of each aggregation, into which threads' deltas go. */
#pragma once

#include "base/map.h"
#include "dlang/runtime/table.h"
#include "dlang/store/storage.h"

struct catalog;
struct error;

struct total {
	struct storage cells; /* a table, as dlang/runtime/aggregate.h describes */
	int64_t divisor;      /* from normalize(); otherwise 1 */
	bool was_printed;
};

struct totals {
	const struct catalog *catalog;
	struct budget budget;
	struct map by_index;
};

void totals_init(struct totals *totals, const struct catalog *catalog);
void totals_deinit(struct totals *totals);

struct total *totals_at(struct totals *totals, uint32_t index);

/* Empties the deltas, which are not trusted. Gives how many values it had no room for. */
uint64_t totals_take_in(struct totals *totals, struct area *deltas);
uint64_t totals_take_delta(struct totals *totals, const struct table_cursor *entry); /* just one */

void totals_clear(struct totals *totals, uint32_t index);

/* Aggregates the rows of one into another of the same function and keys. A move empties it. */
struct error *totals_add(struct totals *totals, uint32_t to, uint32_t from) MUST_CHECK;
struct error *totals_move(struct totals *totals, uint32_t to, uint32_t from) MUST_CHECK;

/* Keeps the `count` greatest rows, or for a negative count the least. */
void totals_truncate(struct totals *totals, uint32_t index, int64_t count);
