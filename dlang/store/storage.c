/* A script decides how much is asked for here, so running out is a drop to count, never fatal. */
#include "dlang/store/storage.h"

#include <stdlib.h>
#include <string.h>

static bool enlarge(struct area *area, size_t needed)
{
	struct budget *budget = CONTAINER_OF(area, struct storage, area)->budget;

	if (needed - area->size > budget->left)
		return false;

	/* What is taken ahead of need must not starve the others that share the budget. */
	size_t spare = LESSER(needed / 2, (budget->left - (needed - area->size)) / 4);
	size_t size = needed + spare;
	uint8_t *bytes = realloc(area->bytes, size);
	if (!bytes)
		return false;

	memset(bytes + area->size, 0, size - area->size);
	budget->left -= size - area->size;
	area->bytes = bytes;
	area->size = size;
	return true;
}

void storage_init(struct storage *storage, struct budget *budget)
{
	*storage = (struct storage){ .area.enlarge = enlarge, .budget = budget };
}

void storage_release(struct storage *storage)
{
	free(storage->area.bytes);
	storage->budget->left += storage->area.size;
	storage_init(storage, storage->budget);
}
