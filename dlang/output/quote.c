#include "dlang/output/quote.h"

#include "base/text.h"

enum { REPLACEMENT_CHARACTER = 0xfffd, DOT_LINE_LIMIT = 2048 };

struct substitution {
	const char *from, *to;
};

/* The first row for what `bytes` starts with. A NULL `from` ends the table. */
static const struct substitution *substitution_at(const struct substitution *table,
						  const char *bytes, size_t size)
{
	for (; table->from; table++)
		if (strlen(table->from) <= size &&
		    memcmp(table->from, bytes, strlen(table->from)) == 0)
			return table;
	return NULL;
}

/* JSON has only the units of UTF-16. */
static void append_json_escape(struct buffer *out, uint32_t c)
{
	if (c > 0xffff)
		buffer_printf(out, "\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10),
			      0xdc00 + (c & 0x3ff));
	else
		buffer_printf(out, "\\u%04x", c);
}

void quote_json(struct buffer *out, const char *bytes, size_t size)
{
	static const struct substitution table[] = {
		{ "\"", "\\\"" }, { "\\", "\\\\" }, { "\n", "\\n" },
		{ "\t", "\\t" },  { NULL, NULL },
	};

	buffer_append_char(out, '"');
	for (size_t i = 0, length; i < size; i += GREATER(length, 1)) {
		const struct substitution *special = substitution_at(table, bytes + i, size - i);
		uint32_t c = REPLACEMENT_CHARACTER;

		length = utf8_decode(bytes + i, size - i, &c);
		if (special)
			buffer_append_text(out, special->to);
		else if (length == 0 || unicode_is_hidden(c, 0))
			append_json_escape(out, c);
		else
			buffer_append(out, bytes + i, length);
	}
	buffer_append_char(out, '"');
}

void quote_json_text(struct buffer *out, const char *text)
{
	quote_json(out, text, strlen(text));
}

static void substitute(struct buffer *out, const char *bytes, size_t size,
		       const struct substitution *table)
{
	AUTO_BUFFER struct buffer text = { 0 };

	text_append_escaped(&text, bytes, size);
	for (size_t i = 0; i < text.length;) {
		const struct substitution *special =
			substitution_at(table, text.bytes + i, text.length - i);

		if (special)
			buffer_append_text(out, special->to);
		else
			buffer_append_char(out, text.bytes[i]);
		i += special ? strlen(special->from) : 1;
	}
}

/* All that XML has no way to write is hidden, and so is escaped. */
void quote_xml(struct buffer *out, const char *bytes, size_t size)
{
	static const struct substitution table[] = {
		{ "&", "&amp;" },   { "<", "&lt;" }, { ">", "&gt;" },
		{ "\"", "&quot;" }, { NULL, NULL },
	};

	substitute(out, bytes, size, table);
}

/* Graphviz reads entities even in a plain string, and cannot read a line of 16 KiB in one. */
void quote_dot(struct buffer *out, const char *text)
{
	static const struct substitution table[] = {
		{ "\"", "\\\"" }, { "\\", "\\\\" }, { "&", "&amp;" }, { "\n", " " }, { NULL, NULL },
	};

	for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
		length = LESSER(left, DOT_LINE_LIMIT);
		while (length > DOT_LINE_LIMIT - 3 && (text[length] & 0xc0) == 0x80)
			length--;
		substitute(out, text, length, table);
		if (length < left)
			buffer_append_text(out, "\\\n");
	}
}
