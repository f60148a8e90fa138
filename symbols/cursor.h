/*
 * symbols/cursor.h: reads little-endian fields from untrusted bytes.
 *
 * A read that does not fit gives 0 and sets `failed` for good, so a parser checks once at its end.
 */
#pragma once

#include "base/common.h"

struct object;

struct cursor {
	const uint8_t *bytes;
	uint64_t left;
	uint64_t address; /* of `bytes`, as linked */
	bool failed;
};

/* Over a range of the object; failed from the start if that is not all in the file. */
struct cursor cursor_over(const struct object *object, uint64_t address, uint64_t size);

/* Moves past the next bytes and gives a cursor over them alone. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);

uint64_t cursor_unsigned(struct cursor *cursor, size_t size);
uint64_t cursor_uleb128(struct cursor *cursor);

/* Never NULL. */
const char *cursor_string(struct cursor *cursor);

/* The two halves of an encoding: how the value is written, and what it is relative to. */
enum { ENCODING_FORMAT = 0x0f, ENCODING_BASE = 0x70 };

/* A value in one of the DW_EH_PE_* encodings. An indirect one is not followed. */
uint64_t cursor_encoded(struct cursor *cursor, unsigned encoding);
