/*
 * base/vector.h: a typed array that grows. A zeroed vector is empty and ready.
 *
 *	AUTO_VECTOR VECTOR(int) primes = { 0 };
 *	vector_push(&primes, 2);
 *	VECTOR_EACH(prime, &primes)
 *		printf("%d\n", *prime);
 *
 * The macros evaluate the vector more than once. Growing it moves its items.
 */
#pragma once

#include "base/alloc.h"

#define VECTOR_FIELDS(type)                                                                        \
	type *items;                                                                               \
	size_t count, capacity

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		VECTOR_FIELDS(type);                                                               \
	}

/* For a vector that is passed around, and so needs a name. */
struct address_list {
	VECTOR_FIELDS(uint64_t);
};

/* Sorts it, and drops repeats. */
void address_list_sort(struct address_list *list);

#define AUTO_VECTOR AUTO_FREE /* items is the first member */

#define VECTOR_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

/* Makes room for `more` items after the present ones. */
#define vector_reserve(vector, more)                                                               \
	((void)((vector)->items =                                                                  \
			vector_grow((vector)->items, &(vector)->capacity,                          \
				    (vector)->count + (more), VECTOR_ITEM_SIZE(vector))))

#define vector_push(vector, ...)                                                                   \
	({                                                                                         \
		__typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                \
		vector_reserve(vector, 1);                                                         \
		(void)((vector)->items[(vector)->count++] = pushed_);                              \
	})

#define vector_insert(vector, index, ...)                                                          \
	({                                                                                         \
		__typeof__(*(vector)->items) inserted_ = __VA_ARGS__;                              \
		size_t at_ = (index);                                                              \
		vector_reserve(vector, 1);                                                         \
		vector_open_gap((vector)->items, &(vector)->count, at_, VECTOR_ITEM_SIZE(vector)); \
		(void)((vector)->items[at_] = inserted_);                                          \
	})

/* Keeps the order of the rest. */
#define vector_remove(vector, index)                                                               \
	vector_close_gap((vector)->items, &(vector)->count, index, VECTOR_ITEM_SIZE(vector))

/* Removes each item that equals the value. */
#define vector_remove_value(vector, value)                                                         \
	for (size_t at_ = (vector)->count; at_-- > 0;)                                             \
	(vector)->items[at_] == (value) ? vector_remove(vector, at_) : (void)0

#define vector_last(vector) ((vector)->items[(vector)->count - 1])
#define vector_pop(vector) ((vector)->items[--(vector)->count])

#define vector_sort(vector, compare)                                                               \
	((vector)->count                                                                           \
		 ? qsort((vector)->items, (vector)->count, VECTOR_ITEM_SIZE(vector), compare)      \
		 : (void)0)

#define vector_deinit(vector)                                                                      \
	(free((void *)(vector)->items), (vector)->items = NULL,                                    \
	 (void)((vector)->count = (vector)->capacity = 0))

/* Declares `item`, a pointer to each item in turn. The vector must not grow meanwhile. */
#define VECTOR_EACH(item, vector)                                                                  \
	for (__typeof__(*(vector)->items) *item = (vector)->items;                                 \
	     item && item < (vector)->items + (vector)->count; item++)

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size) ALLOCATES;
void vector_open_gap(void *items, size_t *count, size_t index, size_t item_size);
void vector_close_gap(void *items, size_t *count, size_t index, size_t item_size);
