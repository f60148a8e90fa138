/* dlang/store/queue.h: records that wait to be played, oldest first. A zeroed queue is empty. */
#pragma once

#include "base/buffer.h"
#include "dlang/runtime/record.h"

struct queue {
	struct buffer bytes;
	size_t start;
};

void queue_deinit(struct queue *queue);

size_t queue_size(const struct queue *queue);

/* Gives the copy, which lasts until the queue next changes. The size is in whole words. */
struct record_header *queue_push(struct queue *queue, const void *record, size_t size);

/* The record after `record`, or the first if that is NULL. NULL at the end. */
const struct record_header *queue_next(const struct queue *queue,
				       const struct record_header *record);

void queue_empty(struct queue *queue);

/* Drops the oldest records until the rest fit. */
void queue_shrink(struct queue *queue, size_t size);
