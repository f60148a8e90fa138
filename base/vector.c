#include "base/vector.h"

#include <string.h>

enum { FIRST_CAPACITY = 4 };

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (items && needed <= *capacity)
		return items;

	size_t doubled = *capacity ? 2 * *capacity : FIRST_CAPACITY;
	size_t enough = GREATER(doubled, needed);

	items = xreallocarray(items, enough, item_size);
	*capacity = enough;
	return items;
}

void vector_open_gap(void *items, size_t *count, size_t index, size_t item_size)
{
	char *gap = (char *)items + index * item_size;

	INVARIANT(index <= *count);
	memmove(gap + item_size, gap, (*count - index) * item_size);
	++*count;
}

void vector_close_gap(void *items, size_t *count, size_t index, size_t item_size)
{
	char *gap = (char *)items + index * item_size;

	INVARIANT(index < *count);
	--*count;
	memmove(gap, gap + item_size, (*count - index) * item_size);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void address_list_sort(struct address_list *list)
{
	size_t kept = 0;

	vector_sort(list, compare_addresses);
	VECTOR_EACH(address, list)
		if (kept == 0 || list->items[kept - 1] != *address)
			list->items[kept++] = *address;
	list->count = kept;
}
