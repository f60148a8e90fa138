/* Buffers are made as they are first needed, so a large nspec costs nothing by itself. */
#include "dlang/store/speculations.h"

void speculations_deinit(struct speculations *speculations)
{
	VECTOR_EACH(buffer, &speculations->buffers)
		queue_deinit(&buffer->records);
	vector_deinit(&speculations->buffers);
}

uint32_t speculations_acquire(struct speculations *speculations)
{
	size_t index = speculations->first_idle;

	while (index < speculations->buffers.count && speculations->buffers.items[index].is_active)
		index++;
	speculations->first_idle = index;
	if (index >= speculations->limit)
		return 0;
	if (index == speculations->buffers.count)
		vector_push(&speculations->buffers, (struct speculation){ .is_active = false });
	speculations->buffers.items[index].is_active = true;
	return index + 1;
}

struct record_queue *speculations_find(const struct speculations *speculations, uint64_t id)
{
	if (id == 0 || id > speculations->buffers.count)
		return NULL;

	struct speculation *buffer = &speculations->buffers.items[id - 1];
	return buffer->is_active ? &buffer->records : NULL;
}

void speculations_release(struct speculations *speculations, uint64_t id)
{
	struct speculation *buffer = &speculations->buffers.items[id - 1];

	queue_empty(&buffer->records);
	buffer->is_active = false;
	speculations->first_idle = LESSER(speculations->first_idle, id - 1);
}
