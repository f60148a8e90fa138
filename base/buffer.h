/* base/buffer.h: bytes that grow, always followed by a NUL. A zeroed buffer is empty and ready. */
#pragma once

#include "base/alloc.h"

struct error;

struct buffer {
	char *bytes; /* NULL until something is added */
	size_t length, capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_char(struct buffer *buffer, char c);
void buffer_repeat(struct buffer *buffer, char c, size_t count);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Appends all that is left to read, or fails with EFBIG if that is more than `limit` bytes. */
struct error *buffer_read_fd(struct buffer *buffer, int fd, size_t limit) MUST_CHECK;
struct error *buffer_read_file(struct buffer *buffer, const char *path, size_t limit) MUST_CHECK;

void buffer_truncate(struct buffer *buffer, size_t length);

/* Never NULL; valid until the buffer changes. */
const char *buffer_text(const struct buffer *buffer);

/* Hands the text over to the caller and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) ALLOCATES;

void buffer_deinit(struct buffer *buffer);

#define AUTO_BUFFER __attribute__((cleanup(buffer_deinit)))
