/*
 * base/notice.h: telling the user what is not traced, or not as they expect.
 *
 * A text is told once. The notices that one place in our code gives are of one kind, and only the
 * first few of a kind are told: the rest become one line with a count.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct log;

/* Set the first two, and zero the rest. */
struct notices {
	const struct log *log;
	const bool *tells_all; /* -x allnotices, which a script can turn on late */
	struct arena arena;
	struct map texts; /* all that have been given, told or not */
	VECTOR(struct notice_kind) kinds;
	bool are_held; /* so that a flood becomes one line; notices_release() tells them */
};

#define notice(notices, ...) notices_give(notices, __FILE__, __LINE__, __VA_ARGS__)

void notices_give(struct notices *notices, const char *file, int line, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Tells those that were held, as far as their kinds have not had their share of lines. */
void notices_release(struct notices *notices);

/* Tells or counts all that are still untold. */
void notices_sum_up(struct notices *notices);

void notices_deinit(struct notices *notices);
