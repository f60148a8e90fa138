/* dlang/store/queue.h: records that wait to be played, oldest first. A zeroed queue is empty. */
#pragma once

#include "base/buffer.h"
#include "dlang/runtime/record.h"

struct record_queue {
	struct buffer bytes;
	size_t start;
};

void queue_deinit(struct record_queue *queue);

size_t queue_size(const struct record_queue *queue);

/* Gives the copy, which lasts until the queue next changes. The size is in whole words. */
struct record_header *queue_push(struct record_queue *queue, const void *record, size_t size);

/* The record after `record`, or the first if that is NULL. NULL at the end. */
const struct record_header *queue_next(const struct record_queue *queue,
				       const struct record_header *record);

void queue_empty(struct record_queue *queue);

/* Drops the oldest records until the rest fit. */
void queue_shrink(struct record_queue *queue, size_t size);
