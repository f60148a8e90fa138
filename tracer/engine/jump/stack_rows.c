/*
 * The rows are a hash table with linear probing, never over half full. It starts small, so that a
 * process with few stacks touches few pages. At its largest it is emptied instead of enlarged.
 *
 * The target can write to the table, so sizes are kept here, and what is read there only ever goes
 * back there.
 */
#include "tracer/engine/jump/stack_rows.h"

#include <string.h>

#include "base/alloc.h"

enum { FIRST_CAPACITY = 512, GROWTH = 8 };

static void bump_version(struct stack_rows *rows)
{
	__atomic_add_fetch(&rows->table->version, 1, __ATOMIC_SEQ_CST);
}

static void make_empty(struct stack_rows *rows, size_t capacity)
{
	memset(rows->table->rows, 0, rows->capacity * sizeof(struct stack_row));
	rows->count = 0;
	rows->capacity = capacity;
	rows->table->mask = capacity - 1;
}

void stack_rows_init(struct stack_rows *rows, struct stack_table *table)
{
	*rows = (struct stack_rows){ .table = table, .capacity = 1 };
}

void stack_rows_clear(struct stack_rows *rows)
{
	if (rows->count == 0)
		return;
	bump_version(rows);
	make_empty(rows, FIRST_CAPACITY);
	rows->words_used = 0;
	rows->has_bare = false;
	bump_version(rows);
}

/* The key comes last, since it tells a searching thread that the rest is there. */
static bool insert(struct stack_rows *rows, struct stack_row row)
{
	for (uint64_t i = 0; i < STACK_TABLE_PROBES; i++) {
		struct stack_row *place =
			&rows->table->rows[(stack_key_place(row.key) + i) & (rows->capacity - 1)];

		if (place->key == 0) {
			place->id = row.id;
			place->rule = row.rule;
			__atomic_store_n(&place->key, row.key, __ATOMIC_RELEASE);
			rows->count++;
			return true;
		}
	}
	return false;
}

static void enlarge(struct stack_rows *rows)
{
	size_t old_capacity = rows->capacity;
	AUTO_FREE struct stack_row *old = xreallocarray(NULL, old_capacity + 1, sizeof *old);

	memcpy(old, rows->table->rows, old_capacity * sizeof *old);
	bump_version(rows);
	make_empty(rows, LESSER(GREATER(old_capacity * GROWTH, FIRST_CAPACITY), STACK_TABLE_ROWS));
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i].key)
			insert(rows, old[i]);
	bump_version(rows);
}

static void make_room(struct stack_rows *rows, size_t row_count, size_t word_count)
{
	if (rows->count + row_count > STACK_TABLE_ROWS / 2 ||
	    rows->words_used + word_count > STACK_TABLE_WORDS)
		stack_rows_clear(rows);
	if (rows->count + row_count > rows->capacity / 2)
		enlarge(rows);
}

struct stack_row *stack_rows_find(const struct stack_rows *rows, enum stack_topic topic,
				  uint64_t number)
{
	return stack_table_find(rows->table, rows->capacity - 1, topic, number);
}

void stack_rows_add(struct stack_rows *rows, enum stack_topic topic, uint64_t number,
		    struct stack_row row)
{
	make_room(rows, 1, 0);

	struct stack_row *known = stack_rows_find(rows, topic, number);
	if (known && !known->id && row.id) {
		__atomic_store_n(&known->id, row.id, __ATOMIC_RELAXED);
		rows->additions++;
	} else if (!known && stack_key_holds(number)) {
		row.key = stack_key(topic, number);
		rows->additions += insert(rows, row);
	}
}

void stack_rows_add_kept(struct stack_rows *rows, uint64_t id, const uint64_t *symbol_ids,
			 size_t count)
{
	if (count == 0)
		return;
	make_room(rows, 2, count);

	struct stack_row row = { .id = id, .first_word = rows->words_used, .frame_count = count };
	uint64_t additions = rows->additions;

	memcpy(&rows->table->words[rows->words_used], symbol_ids, count * sizeof *symbol_ids);
	stack_rows_add(rows, TOPIC_KEPT_ID, id, row);
	stack_rows_add(rows, TOPIC_KEPT_HASH, stack_hash(symbol_ids, count), row);
	if (rows->additions != additions)
		rows->words_used += count;
}
