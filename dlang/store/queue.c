#include "dlang/store/queue.h"

#include <string.h>

void queue_deinit(struct record_queue *queue)
{
	buffer_deinit(&queue->bytes);
}

size_t queue_size(const struct record_queue *queue)
{
	return queue->bytes.length - queue->start;
}

static struct record_header *record_at(const struct record_queue *queue, size_t offset)
{
	return offset < queue->bytes.length ? (void *)(queue->bytes.bytes + offset) : NULL;
}

struct record_header *queue_push(struct record_queue *queue, const void *record, size_t size)
{
	buffer_append(&queue->bytes, record, size);

	struct record_header *copy = (void *)(queue->bytes.bytes + queue->bytes.length - size);
	copy->size = size;
	return copy;
}

const struct record_header *queue_next(const struct record_queue *queue,
				       const struct record_header *record)
{
	return record_at(queue,
			 record ? (size_t)((const char *)record - queue->bytes.bytes) + record->size
				: queue->start);
}

void queue_empty(struct record_queue *queue)
{
	buffer_truncate(&queue->bytes, 0);
	queue->start = 0;
}

void queue_shrink(struct record_queue *queue, size_t size)
{
	while (queue_size(queue) > size)
		queue->start += record_at(queue, queue->start)->size;

	/* Moving the rest only once as much has been dropped keeps the cost per record constant. */
	size_t kept = queue_size(queue);
	if (queue->start > kept) {
		memmove(queue->bytes.bytes, queue->bytes.bytes + queue->start, kept);
		buffer_truncate(&queue->bytes, kept);
		queue->start = 0;
	}
}
