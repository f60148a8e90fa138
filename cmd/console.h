/* cmd/console.h: where the trace and the messages go. */
#pragma once

#include "base/sink.h"

struct error;
struct output_format;

/* It points into itself, so it must not move. */
struct console {
	struct sink output, messages;
	struct log log;
	bool has_reported_error;
};

/* Standard output and standard error. Messages start with the base name of `program_path`. */
void console_init(struct console *console, const char *program_path);

/* Discards all that is written. */
void console_init_silent(struct console *console);

/* Sends the output to a file; `open_flag` is O_APPEND or O_TRUNC. */
struct error *console_redirect(struct console *console, const char *path, int open_flag) MUST_CHECK;

/* Empties that file if the format makes one whole document, which cannot follow another. */
struct error *console_suit_format(struct console *console,
				  const struct output_format *format) MUST_CHECK;

/* Writes out what is pending. Fails if any output could not be written. */
struct error *console_flush(struct console *console) MUST_CHECK;

/* Shows and frees an error, which may be NULL, and gives the exit status that it calls for. */
int console_report(struct console *console, struct error *error);

void console_deinit(struct console *console);
