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

void log_message(const struct log *log, const char *format, ...)
{
	AUTO_BUFFER struct buffer line = { 0 };
	va_list arguments;

	buffer_printf(&line, "%s: ", log->program_name);
	va_start(arguments, format);
	buffer_vprintf(&line, format, arguments);
	va_end(arguments);
	buffer_append_char(&line, '\n');

	if (log->output)
		sink_flush(log->output);
	text_append_escaped(&log->messages->pending, line.bytes, line.length);
	sink_flush(log->messages);
}
