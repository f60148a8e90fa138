/* The subroutines that write text and bytes as C string literals. */
#include "dlang/runtime/call.h"

enum { DELETE = 0x7f };

static char escape_letter(uint8_t byte)
{
	switch (byte) {
	case '\n':
		return 'n';
	case '\r':
		return 'r';
	case '\t':
		return 't';
	case '"':
	case '\\':
		return (char)byte;
	default:
		return 0;
	}
}

/* Text keeps the bytes above ASCII, which are taken for UTF-8. */
static void append_escaped(struct draft *draft, uint8_t byte, bool is_text)
{
	if (escape_letter(byte)) {
		draft_append_char(draft, '\\');
		draft_append_char(draft, escape_letter(byte));
	} else if (byte < ' ' || byte == DELETE || (byte > DELETE && !is_text)) {
		draft_append_char(draft, '\\');
		for (int shift = 6; shift >= 0; shift -= 3)
			draft_append_number(draft, byte >> shift & 7, 8);
	} else {
		draft_append_char(draft, (char)byte);
	}
}

uint64_t call_strquote(struct call *call)
{
	struct text text = call_text(call, 0);

	draft_append_char(&call->result, '"');
	for (size_t i = 0; i < text.length; i++)
		append_escaped(&call->result, (uint8_t)text.bytes[i], true);
	return call_give(call, TEXT("\""));
}

uint64_t call_copyinquote(struct call *call)
{
	uint64_t address = call->arguments[0], size = call->arguments[1];
	uint8_t piece[64];

	draft_append_char(&call->result, '"');
	for (uint64_t done = 0; done < size && !call->result.is_cut; done += sizeof piece) {
		size_t count = LESSER(size - done, sizeof piece);

		if (!memory_read(call->machine, address + done, piece, count))
			return 0;
		for (size_t i = 0; i < count; i++)
			append_escaped(&call->result, piece[i], false);
	}
	return call_give(call, TEXT("\""));
}
