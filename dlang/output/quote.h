/*
 * dlang/output/quote.h: any bytes as text in another language, where they can be nothing but text.
 */
#pragma once

#include "base/buffer.h"

/* A string with its quotes. Each byte that is not part of UTF-8 becomes U+FFFD. */
void quote_json(struct buffer *out, const char *bytes, size_t size);
void quote_json_text(struct buffer *out, const char *text);

/* These two add no quotes. They show hidden characters and bad UTF-8 as \ooo. */
void quote_xml(struct buffer *out, const char *bytes, size_t size);
void quote_dot(struct buffer *out, const char *text);
