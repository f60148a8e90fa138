/*
 * dlang/output/protobuf.h: appends the fields of a message in the wire format of Protocol Buffers.
 */
#pragma once

#include "base/buffer.h"

/* Any integer, or a bool. A field that is repeated is simply appended again. */
void protobuf_number(struct buffer *message, unsigned field, uint64_t value);

/* A string, or a message within this one. */
void protobuf_bytes(struct buffer *message, unsigned field, const char *bytes, size_t size);

/* Moves `inner` into `message`, and leaves it empty. */
void protobuf_message(struct buffer *message, unsigned field, struct buffer *inner);
