/*
 * tracer/task/notice.h: telling the user what is not traced, or not as they expect.
 *
 * A text is told once. The notices that one place in our code gives are of one kind, and only the
 * first few of a kind are told: the rest become one line with a count, unless -x allnotices is set.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct tracer;

/* Zeroed, it is ready. */
struct notices {
	struct arena arena;
	struct map texts; /* all that have been given, told or not */
	VECTOR(struct notice_kind) kinds;
	bool are_held; /* so that a flood becomes one line; notices_release() tells them */
};

#define tracer_notice(tracer, ...) notices_give(tracer, __FILE__, __LINE__, __VA_ARGS__)

void notices_give(struct tracer *tracer, const char *file, int line, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Tells those that were held, as far as their kinds have not had their share of lines. */
void notices_release(struct tracer *tracer);

/* Tells or counts all that are still untold. */
void notices_sum_up(struct tracer *tracer);

void notices_deinit(struct notices *notices);
