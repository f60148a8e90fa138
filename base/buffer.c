#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/vector.h"

enum { FIRST_CAPACITY = 120, READ_SIZE = 8192, LIKELY_PRINTF_SIZE = 128 };

/* Room for `size` more bytes and the NUL. */
static char *reserve(struct buffer *buffer, size_t size)
{
	if (size >= buffer->capacity - buffer->length)
		buffer->bytes = vector_grow(buffer->bytes, &buffer->capacity,
					    GREATER(buffer->length + size + 1, FIRST_CAPACITY), 1);
	return buffer->bytes + buffer->length;
}

static void advance(struct buffer *buffer, size_t size)
{
	buffer->length += size;
	buffer->bytes[buffer->length] = '\0';
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size == 0)
		return;
	memcpy(reserve(buffer, size), bytes, size);
	advance(buffer, size);
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

void buffer_append_char(struct buffer *buffer, char c)
{
	buffer_append(buffer, &c, 1);
}

void buffer_repeat(struct buffer *buffer, char c, size_t count)
{
	memset(reserve(buffer, count), c, count);
	advance(buffer, count);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	va_list again;

	va_copy(again, arguments);
	int length = vsnprintf(reserve(buffer, LIKELY_PRINTF_SIZE), LIKELY_PRINTF_SIZE, format,
			       arguments);
	if (length >= LIKELY_PRINTF_SIZE)
		length = vsnprintf(reserve(buffer, length), (size_t)length + 1, format, again);
	va_end(again);
	advance(buffer, GREATER(length, 0));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

struct error *buffer_read_fd(struct buffer *buffer, int fd, size_t limit)
{
	for (size_t total = 0; total <= limit;) {
		ssize_t count = read(fd, reserve(buffer, READ_SIZE), READ_SIZE);

		advance(buffer, GREATER(count, 0));
		if (count == 0)
			return NULL;
		if (count > 0)
			total += count;
		else if (errno != EINTR)
			return error_from_errno("cannot read");
	}
	errno = EFBIG;
	return error_from_errno("the limit is %zu bytes", limit);
}

struct error *buffer_read_file(struct buffer *buffer, const char *path, size_t limit)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_from_errno("failed to open %s", path);
	return error_wrap(buffer_read_fd(buffer, fd, limit), "%s", path);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
	if (length < buffer->length)
		buffer->bytes[buffer->length = length] = '\0';
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->bytes ? buffer->bytes : "";
}

char *buffer_take(struct buffer *buffer)
{
	char *text = buffer->bytes ? buffer->bytes : xstrdup("");

	*buffer = (struct buffer){ 0 };
	return text;
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}
