/*
 * tracer/probe/decode/notation.h: writes nested values, in strace's notation or as JSON.
 *
 *	{sa_family=AF_INET, sin_port=htons(80)}		{"sa_family":"AF_INET","sin_port":80}
 */
#pragma once

#include "base/buffer.h"

struct notation {
	struct buffer *out;
	bool is_json;
	bool follows_item; /* so the next one needs a separator */
	bool is_cut;       /* a string or an array was too long to be written whole */
};

/* The brackets are { } or [ ]. */
void notation_open(struct notation *notation, char bracket);
void notation_close(struct notation *notation, char bracket);

/* One of these comes before each value within brackets. */
void notation_key(struct notation *notation, const char *key);
void notation_json_key(struct notation *notation, const char *key); /* strace's has no key */
void notation_item(struct notation *notation);
void notation_set_item(struct notation *notation); /* strace's has no comma */

/* A number or a name. JSON gets a string, unless it is a decimal integer. */
void notation_word(struct notation *notation, const char *format, ...) PRINTF_LIKE(2, 3);

/* In quotes, and followed by "..." if it is cut. The second writes every byte as \xff. */
void notation_string(struct notation *notation, const void *bytes, size_t size, bool is_cut);
void notation_hex_string(struct notation *notation, const void *bytes, size_t size, bool is_cut);

/* Text that only strace's notation has, such as a comment. */
void notation_remark(struct notation *notation, const char *format, ...) PRINTF_LIKE(2, 3);

/* The "..." for fields that are left out, and that for the rest of an array. */
void notation_omission(struct notation *notation);
void notation_cut(struct notation *notation);

/* As in a string of C, without the quotes. The characters of `also` are written in octal too. */
void notation_escape(struct buffer *out, const void *bytes, size_t size, const char *also);
