#include "dlang/output/quote.h"

#include "base/text.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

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
		else if (length == 0 || c < ' ' || (c >= 0x7f && c < 0xa0))
			buffer_printf(out, "\\u%04x", c);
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

/* XML has no way at all to write U+FFFE and U+FFFF. */
void quote_xml(struct buffer *out, const char *bytes, size_t size)
{
	static const struct substitution table[] = {
		{ "&", "&amp;" },       { "<", "&lt;" },        { ">", "&gt;" }, { "\"", "&quot;" },
		{ "\ufffe", "\ufffd" }, { "\uffff", "\ufffd" }, { NULL, NULL },
	};

	substitute(out, bytes, size, table);
}

/* Graphviz reads entities even in a plain string. */
void quote_dot(struct buffer *out, const char *text)
{
	static const struct substitution table[] = {
		{ "\"", "\\\"" }, { "\\", "\\\\" }, { "&", "&amp;" }, { "\n", " " }, { NULL, NULL },
	};

	substitute(out, text, strlen(text), table);
}
