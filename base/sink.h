/*
 * base/sink.h: buffered output to a file descriptor, and messages to the user.
 *
 * stdio will not do: the tracer's timer interrupts system calls, and a FILE gives up its
 * buffered text when a write is interrupted.
 */
#pragma once

#include <signal.h>

#include "base/buffer.h"

struct sink {
	int fd;
	bool is_terminal;
	bool shows_progress;             /* its last line is one of log_progress() */
	struct buffer pending;           /* append here, then flush */
	int write_errno;                 /* of the first failed write; later text is discarded */
	volatile sig_atomic_t abandoned; /* set by a signal handler to give up on a slow reader */
};

void sink_init(struct sink *sink, int fd);
void sink_flush(struct sink *sink);

/* Neither flushes nor closes. */
void sink_deinit(struct sink *sink);

struct log {
	const char *program_name;
	struct sink *messages;
	struct sink *output; /* if not NULL, flushed first so that the two keep their order */
};

/* Writes "PROGRAM: TEXT\n" at once. Control bytes are escaped: the text may be a target's. */
void log_message(const struct log *log, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * The same on a terminal only, as a short line that lasts until the next, or the end of progress.
 */
void log_progress(const struct log *log, const char *format, ...) PRINTF_LIKE(2, 3);
void log_end_progress(const struct log *log);

/* Writes whole lines among the messages, with no prefix. */
void log_passage(const struct log *log, const struct buffer *text);
