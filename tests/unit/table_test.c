/* The table in an area: against a plain array, when full, and when its bytes are damaged. */
#include <stdlib.h>

#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/store/storage.h"
#include "tests/unit/support/unit.h"

enum { KEY_COUNT = 3000 };

struct fixture {
	struct budget budget;
	struct storage storage;
	uint64_t words[3];
};

static struct area *set_up(struct fixture *fixture, size_t room)
{
	fixture->budget.left = room;
	storage_init(&fixture->storage, &fixture->budget);
	return &fixture->storage.area;
}

/* Keys and values differ in size, so that several classes of block are in use. */
static struct table_key key_for(struct fixture *fixture, uint64_t number)
{
	fixture->words[0] = fixture->words[1] = fixture->words[2] = number;
	return (struct table_key){ (uint8_t *)fixture->words, WORD * (1 + number % 3) };
}

static size_t size_for(uint64_t number)
{
	return number % 100 ? WORD : 1000;
}

/* Inserts the key if it is absent and removes it otherwise. Tells whether it was there. */
static bool toggle(struct fixture *fixture, uint64_t number)
{
	struct area *table = &fixture->storage.area;
	uint32_t offset = table_find(table, key_for(fixture, number), size_for(number));

	if (offset) {
		table_remove(table, key_for(fixture, number));
		return true;
	}
	offset = table_insert(table, key_for(fixture, number), size_for(number));
	if (offset)
		word_store(table->bytes + offset, ~number);
	return false;
}

static void it_agrees_with_an_array(UNUSED void **state)
{
	struct fixture fixture;
	struct area *table = set_up(&fixture, 1 << 18);
	bool present[KEY_COUNT] = { false };
	unsigned seed = 1;

	for (int step = 0; step < 200000; step++) {
		uint64_t number = rand_r(&seed) % KEY_COUNT;

		assert_int_equal(toggle(&fixture, number), present[number]);
		present[number] = !present[number];
	}
	for (struct table_cursor cursor = { 0 }; table_next(table, &cursor);) {
		uint64_t number = word_load(cursor.key.bytes);

		assert_true(present[number]);
		assert_int_equal(word_load(cursor.value), ~number);
		present[number] = false;
	}
	for (size_t i = 0; i < KEY_COUNT; i++)
		assert_false(present[i]);
	storage_release(&fixture.storage);
}

static void a_full_table_keeps_what_it_has(UNUSED void **state)
{
	struct fixture fixture;
	struct area *table = set_up(&fixture, 4096);
	uint64_t count = 0;

	while (table_insert(table, key_for(&fixture, count), WORD))
		count++;
	assert_in_range(count, 50, 128);
	for (uint64_t number = 0; number < count; number++)
		assert_true(table_find(table, key_for(&fixture, number), WORD));

	table_empty(table);
	assert_false(table_find(table, key_for(&fixture, 0), WORD));
	assert_true(table_insert(table, key_for(&fixture, count), WORD));
	storage_release(&fixture.storage);
}

static void a_million_keys_take_room_in_proportion(UNUSED void **state)
{
	struct fixture fixture;
	struct area *table = set_up(&fixture, 64 << 20);

	for (uint64_t number = 0; number < 1000000; number++)
		assert_true(table_insert(table, key_for(&fixture, number << 20), WORD));
	storage_release(&fixture.storage);
}

static void damage_never_leads_outside_the_area(UNUSED void **state)
{
	for (unsigned round = 0; round < 200; round++) {
		struct fixture fixture;
		struct area *table = set_up(&fixture, 1 << 14);
		unsigned seed = round;

		for (int step = 0; step < 500; step++) {
			toggle(&fixture, rand_r(&seed) % 150);

			/* A value that could be an offset does the most harm. */
			uint32_t *victim =
				(uint32_t *)table->bytes + rand_r(&seed) % (table->size / 4);
			*victim = step % 4 ? (rand_r(&seed) % table->size) & ~7U
					   : -(rand_r(&seed) % 64U);
		}
		for (struct table_cursor cursor = { 0 }; table_next(table, &cursor);)
			assert_true(cursor.value + cursor.value_size <= table->bytes + table->size);
		storage_release(&fixture.storage);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_agrees_with_an_array),
		cmocka_unit_test(a_full_table_keeps_what_it_has),
		cmocka_unit_test(a_million_keys_take_room_in_proportion),
		cmocka_unit_test(damage_never_leads_outside_the_area),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
