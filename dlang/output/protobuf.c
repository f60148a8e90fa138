#include "dlang/output/protobuf.h"

enum wire_type { WIRE_VARINT = 0, WIRE_LENGTH_PREFIXED = 2 };

/* Seven bits to a byte, the lowest first. The top bit says that more follow. */
static void append_varint(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_append_char(out, (char)(value | 0x80));
	buffer_append_char(out, (char)value);
}

void protobuf_number(struct buffer *message, unsigned field, uint64_t value)
{
	append_varint(message, field << 3 | WIRE_VARINT);
	append_varint(message, value);
}

void protobuf_bytes(struct buffer *message, unsigned field, const char *bytes, size_t size)
{
	append_varint(message, field << 3 | WIRE_LENGTH_PREFIXED);
	append_varint(message, size);
	buffer_append(message, bytes, size);
}

void protobuf_message(struct buffer *message, unsigned field, struct buffer *inner)
{
	protobuf_bytes(message, field, buffer_text(inner), inner->length);
	buffer_truncate(inner, 0);
}
