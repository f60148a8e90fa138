#include "tracer/probe/decode/notation.h"

#include <string.h>

#include "dlang/output/quote.h"

void notation_open(struct notation *notation, char bracket)
{
	buffer_append_char(notation->out, bracket);
	notation->follows_item = false;
}

void notation_close(struct notation *notation, char bracket)
{
	buffer_append_char(notation->out, bracket);
	notation->follows_item = true;
}

static void separate(struct notation *notation, const char *separator)
{
	if (notation->follows_item)
		buffer_append_text(notation->out, notation->is_json ? "," : separator);
	notation->follows_item = true;
}

void notation_item(struct notation *notation)
{
	separate(notation, ", ");
}

void notation_set_item(struct notation *notation)
{
	separate(notation, " ");
}

void notation_json_key(struct notation *notation, const char *key)
{
	notation_item(notation);
	if (notation->is_json)
		buffer_printf(notation->out, "\"%s\":", key);
}

void notation_key(struct notation *notation, const char *key)
{
	notation_json_key(notation, key);
	notation_remark(notation, "%s=", key);
}

static bool is_decimal(const char *word)
{
	const char *digits = word + (*word == '-');
	size_t count = strspn(digits, "0123456789");

	return count > 0 && !digits[count] && (count == 1 || *digits != '0');
}

void notation_word(struct notation *notation, const char *format, ...)
{
	struct buffer *out = notation->out;
	size_t start = out->length;
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(out, format, arguments);
	va_end(arguments);
	if (notation->is_json && !is_decimal(buffer_text(out) + start)) {
		AUTO_FREE char *word = xstrdup(buffer_text(out) + start);

		buffer_truncate(out, start);
		quote_json_text(out, word);
	}
}

void notation_remark(struct notation *notation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!notation->is_json)
		buffer_vprintf(notation->out, format, arguments);
	va_end(arguments);
}

void notation_omission(struct notation *notation)
{
	notation_remark(notation, notation->follows_item ? ", ..." : "...");
}

void notation_cut(struct notation *notation)
{
	notation->is_cut = true;
	notation_omission(notation);
}

/* It is as short as it can be without taking in a digit that follows. */
static void append_octal(struct buffer *out, unsigned char byte, bool digit_follows)
{
	char text[] = { '\\', '0' + (byte >> 6), '0' + (byte >> 3 & 7), '0' + (byte & 7) };
	size_t skipped = digit_follows ? 0 : (byte < 0100) + (byte < 010);

	text[skipped] = '\\';
	buffer_append(out, text + skipped, sizeof text - skipped);
}

void notation_escape(struct buffer *out, const void *bytes, size_t size, const char *also)
{
	static const char specials[] = "\"\\\f\n\r\t\v", letters[] = "\"\\fnrtv";
	const unsigned char *text = bytes;

	for (size_t i = 0; i < size; i++) {
		const char *special = text[i] ? strchr(specials, text[i]) : NULL;
		bool digit_follows = i + 1 < size && text[i + 1] >= '0' && text[i + 1] <= '7';

		if (special)
			buffer_printf(out, "\\%c", letters[special - specials]);
		else if (text[i] < ' ' || text[i] > '~' || strchr(also, text[i]))
			append_octal(out, text[i], digit_follows);
		else
			buffer_append_char(out, (char)text[i]);
	}
}

static void end_string(struct notation *notation, bool is_cut)
{
	notation->is_cut |= is_cut;
	notation_remark(notation, is_cut ? "\"..." : "\"");
}

void notation_string(struct notation *notation, const void *bytes, size_t size, bool is_cut)
{
	notation_remark(notation, "\"");
	if (notation->is_json)
		quote_json(notation->out, bytes, size);
	else
		notation_escape(notation->out, bytes, size, "");
	end_string(notation, is_cut);
}

/* JSON gets the bare digits. */
void notation_hex_string(struct notation *notation, const void *bytes, size_t size, bool is_cut)
{
	buffer_append_char(notation->out, '"');
	for (size_t i = 0; i < size; i++)
		buffer_printf(notation->out, notation->is_json ? "%02x" : "\\x%02x",
			      ((const uint8_t *)bytes)[i]);
	if (notation->is_json)
		buffer_append_char(notation->out, '"');
	end_string(notation, is_cut);
}
