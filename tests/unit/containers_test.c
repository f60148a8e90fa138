/* The arena, the vector and the map. */
#include <stdalign.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "tests/unit/support/unit.h"

static void arena_gives_zeroed_aligned_separate_blocks(UNUSED void **state)
{
	static const size_t sizes[] = { 1, 3, 4096, 17, 3 << 20, 1, 5000 };
	struct arena arena = { 0 };
	char *blocks[COUNT_OF(sizes)];

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		blocks[i] = arena_alloc(&arena, sizes[i]);
		assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
		assert_int_equal(blocks[i][0] | blocks[i][sizes[i] - 1], 0);
		memset(blocks[i], (int)i + 1, sizes[i]);
	}
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		assert_int_equal(blocks[i][0] & blocks[i][sizes[i] - 1], i + 1);
	arena_deinit(&arena);
	assert_null(arena.newest);
}

static void arena_copies_text(UNUSED void **state)
{
	struct arena arena = { 0 };

	assert_string_equal(arena_strdup(&arena, "whole"), "whole");
	assert_string_equal(arena_strndup(&arena, "partial", 4), "part");
	assert_string_equal(arena_strndup(&arena, "short", 100), "short");
	assert_string_equal(arena_printf(&arena, "%s-%d", "a", 7), "a-7");
	arena_deinit(&arena);
}

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static void vector_keeps_order(UNUSED void **state)
{
	AUTO_VECTOR VECTOR(int) numbers = { 0 };

	vector_push(&numbers, 30);
	vector_push(&numbers, 10);
	vector_insert(&numbers, 0, 40);
	vector_insert(&numbers, 3, 20);
	vector_insert(&numbers, 2, 99);
	vector_remove(&numbers, 2);
	assert_memory_equal(numbers.items, ((int[]){ 40, 30, 10, 20 }), 4 * sizeof(int));

	vector_sort(&numbers, compare_ints);
	assert_int_equal(vector_pop(&numbers), 40);
	assert_int_equal(numbers.count, 3);
	assert_memory_equal(numbers.items, ((int[]){ 10, 20, 30 }), 3 * sizeof(int));
}

static void vector_may_push_its_own_item_while_it_moves(UNUSED void **state)
{
	AUTO_VECTOR VECTOR(int) numbers = { 0 };
	int total = 0;

	vector_push(&numbers, 1);
	for (int i = 1; i < 1000; i++)
		vector_push(&numbers, vector_last(&numbers) + 1);
	VECTOR_EACH(number, &numbers)
		total += *number;
	assert_int_equal(total, 500500);
}

static void map_agrees_with_an_array(UNUSED void **state)
{
	enum { KEYS = 500, PAGE = 4096 };
	char present[KEYS] = { 0 };
	struct map map = { 0 };
	unsigned seed = 1;
	size_t count = 0;

	for (int step = 0; step < 100000; step++) {
		uint64_t key = rand_r(&seed) % KEYS;

		assert_ptr_equal(map_get(&map, key * PAGE), present[key] ? &present[key] : NULL);
		present[key] = rand_r(&seed) % 2;
		if (present[key])
			map_put(&map, key * PAGE, &present[key]);
		else
			map_remove(&map, key * PAGE);
	}
	MAP_EACH(entry, &map)
		count += present[entry->key / PAGE];
	assert_int_equal(count, map.count);
	map_deinit(&map);
}

static void map_compares_names_by_their_text(UNUSED void **state)
{
	char copy[] = "name";
	struct map map = { 0 };
	int first, second;

	assert_null(map_get_name(&map, "name"));
	map_put_name(&map, "name", &first);
	map_put_name(&map, copy, &second);
	assert_int_equal(map.count, 1);
	assert_ptr_equal(map_get_name(&map, "name"), &second);
	assert_null(map_get_name(&map, "names"));
	map_deinit(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arena_gives_zeroed_aligned_separate_blocks),
		cmocka_unit_test(arena_copies_text),
		cmocka_unit_test(vector_keeps_order),
		cmocka_unit_test(vector_may_push_its_own_item_while_it_moves),
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(map_compares_names_by_their_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
