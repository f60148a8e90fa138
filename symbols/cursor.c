#include "symbols/cursor.h"

#include <dwarf.h>
#include <string.h>

#include "base/bits.h"
#include "symbols/object.h"

struct cursor cursor_over(const struct object *object, uint64_t address, uint64_t size)
{
	const uint8_t *bytes = object_view(object, (struct range){ address, address + size });

	return (struct cursor){ bytes, bytes ? size : 0, address, .failed = !bytes };
}

static uint64_t fail(struct cursor *cursor)
{
	*cursor = (struct cursor){ .failed = true };
	return 0;
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	if (cursor->failed || size > cursor->left) {
		fail(cursor);
		return *cursor;
	}

	struct cursor taken = { cursor->bytes, size, cursor->address, false };
	cursor->bytes += size;
	cursor->left -= size;
	cursor->address += size;
	return taken;
}

uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	struct cursor field = cursor_take(cursor, size);
	uint64_t value = 0;

	if (!field.failed)
		memcpy(&value, field.bytes, size);
	return value;
}

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned bits = 7; bits <= 70; bits += 7) {
		uint64_t byte = cursor_unsigned(cursor, 1);

		value |= (byte & 0x7f) << (bits - 7);
		if (!(byte & 0x80))
			return is_signed ? sign_extend(value, LESSER(bits, 64)) : value;
	}
	return fail(cursor);
}

uint64_t cursor_uleb128(struct cursor *cursor)
{
	return read_leb128(cursor, false);
}

const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->failed ? 0 : strnlen((const char *)cursor->bytes, cursor->left);
	struct cursor text = cursor_take(cursor, length + 1);

	return text.failed ? "" : (const char *)text.bytes;
}

static uint64_t read_format(struct cursor *cursor, unsigned format)
{
	switch (format) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return read_leb128(cursor, format == DW_EH_PE_sleb128);
	case DW_EH_PE_udata2:
		return cursor_unsigned(cursor, 2);
	case DW_EH_PE_sdata2:
		return sign_extend(cursor_unsigned(cursor, 2), 16);
	case DW_EH_PE_udata4:
		return cursor_unsigned(cursor, 4);
	case DW_EH_PE_sdata4:
		return sign_extend(cursor_unsigned(cursor, 4), 32);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_unsigned(cursor, 8);
	default:
		return fail(cursor);
	}
}

uint64_t cursor_encoded(struct cursor *cursor, unsigned encoding)
{
	if (encoding == DW_EH_PE_omit)
		return 0;

	uint64_t place = cursor->address;
	uint64_t value = read_format(cursor, encoding & ENCODING_FORMAT);

	switch (encoding & ENCODING_BASE) {
	case DW_EH_PE_absptr:
		return value;
	case DW_EH_PE_pcrel:
		return value ? place + value : 0;
	default:
		return fail(cursor);
	}
}
