#include "base/sink.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/text.h"

void sink_init(struct sink *sink, int fd)
{
	*sink = (struct sink){ .fd = fd, .is_terminal = isatty(fd) };
}

void sink_flush(struct sink *sink)
{
	size_t done = 0;

	while (done < sink->pending.length && !sink->write_errno && !sink->abandoned) {
		ssize_t count =
			write(sink->fd, sink->pending.bytes + done, sink->pending.length - done);

		/* A target that shares the descriptor may have made it non-blocking. */
		if (count >= 0)
			done += count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = sink->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			sink->write_errno = errno;
	}
	buffer_truncate(&sink->pending, 0);
}

void sink_deinit(struct sink *sink)
{
	buffer_deinit(&sink->pending);
}

static void erase_progress(struct sink *sink)
{
	if (sink->shows_progress)
		buffer_append_text(&sink->pending, "\r\033[K");
	sink->shows_progress = false;
}

PRINTF_LIKE(2, 0)
static void append_message(const struct log *log, const char *format, va_list arguments)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_printf(&line, "%s: ", log->program_name);
	buffer_vprintf(&line, format, arguments);
	if (log->output)
		sink_flush(log->output);
	erase_progress(log->messages);
	text_append_escaped(&log->messages->pending, line.bytes, line.length);
}

void log_message(const struct log *log, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append_message(log, format, arguments);
	va_end(arguments);
	buffer_append_char(&log->messages->pending, '\n');
	sink_flush(log->messages);
}

void log_progress(const struct log *log, const char *format, ...)
{
	va_list arguments;

	if (!log->messages->is_terminal)
		return;
	va_start(arguments, format);
	append_message(log, format, arguments);
	va_end(arguments);
	log->messages->shows_progress = true;
	sink_flush(log->messages);
}

void log_end_progress(const struct log *log)
{
	erase_progress(log->messages);
	sink_flush(log->messages);
}

void log_passage(const struct log *log, const struct buffer *text)
{
	if (log->output)
		sink_flush(log->output);
	text_append_escaped(&log->messages->pending, text->bytes, text->length);
	sink_flush(log->messages);
}
