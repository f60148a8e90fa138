#include "dlang/output/show.h"

#include <inttypes.h>

#include "base/text.h"
#include "dlang/catalog.h"
#include "dlang/options.h"
#include "dlang/runtime/pack.h"

enum { ESCAPE = '\033', DUMP_WIDTH = 16 };

static bool is_in_script(const struct output *output, const char *bytes, size_t size)
{
	const struct buffer *constants = &output->catalog->constants;

	return memmem(buffer_text(constants), constants->length, bytes, size);
}

bool show_is_literal(const struct output *output, const char *bytes, size_t size)
{
	const struct buffer *constants = &output->catalog->constants;

	for (size_t start = 0, length; start < constants->length; start += length + 1) {
		length = strlen(constants->bytes + start);
		if (length == size && memcmp(constants->bytes + start, bytes, size) == 0)
			return true;
	}
	return false;
}

/* The length of the sequence at `bytes` that sets a colour or a style, or 0. */
static size_t style_length(const char *bytes, size_t size)
{
	size_t length = 2;

	if (size < 3 || bytes[0] != ESCAPE || bytes[1] != '[')
		return 0;
	while (length < size && bytes[length] && strchr("0123456789;", bytes[length]))
		length++;
	return length < size && bytes[length] == 'm' ? length + 1 : 0;
}

static void append_keeping_styles(const struct output *output, const char *bytes, size_t size)
{
	size_t start = 0;

	for (size_t i = 0; i < size; i++) {
		size_t length = style_length(bytes + i, size - i);

		if (length > 0 && is_in_script(output, bytes + i, length)) {
			text_append_escaped(output->text, bytes + start, i - start);
			buffer_append(output->text, bytes + i, length);
			start = i + length;
		}
	}
	text_append_escaped(output->text, bytes + start, size - start);
}

/*
 * A string does not know where it came from. It is taken for the script's if it is one of its
 * literals, and so is any colour sequence in it that the script spells out.
 */
void show_text(const struct output *output, const char *bytes, size_t size)
{
	size_t start = output->text->length;

	if (output->is_terminal) {
		append_keeping_styles(output, bytes, size);
		if (output->text->length - start == size || !show_is_literal(output, bytes, size))
			return;
		buffer_truncate(output->text, start);
	}
	buffer_append(output->text, bytes, size);
}

void show_padding(const struct output *output, size_t start, int width)
{
	struct buffer *out = output->text;
	size_t length = out->length - start, wanted = magnitude_of(width);

	if (length >= wanted)
		return;
	buffer_repeat(out, ' ', wanted - length);
	if (width > 0) {
		memmove(out->bytes + out->length - length, out->bytes + start, length);
		memset(out->bytes + start, ' ', wanted - length);
	}
}

void show_padded_text(const struct output *output, const char *text, int width)
{
	size_t start = output->text->length;

	show_text(output, text, strlen(text));
	show_padding(output, start, width);
}

static bool is_printable(unsigned char c)
{
	return c >= ' ' && c <= '~';
}

void show_escaped(struct buffer *out, const char *bytes, size_t size)
{
	static const char specials[] = "\a\b\f\n\r\t\v\"\\", letters[] = "abfnrtv\"\\0";

	for (size_t i = 0; i < size; i++) {
		const char *special = strchr(specials, bytes[i]);

		if (special)
			buffer_printf(out, "\\%c", letters[special - specials]);
		else if (is_printable(bytes[i]))
			buffer_append_char(out, bytes[i]);
		else
			buffer_printf(out, "\\%03o", (unsigned char)bytes[i]);
	}
}

void show_on_one_line(struct buffer *out, size_t start)
{
	if (!memchr(buffer_text(out) + start, '\n', out->length - start))
		return;

	AUTO_BUFFER struct buffer name = { 0 };

	buffer_append(&name, out->bytes + start, out->length - start);
	buffer_truncate(out, start);
	for (size_t i = 0; i < name.length; i++) {
		if (name.bytes[i] == '\n')
			buffer_append_text(out, "\\012");
		else
			buffer_append_char(out, name.bytes[i]);
	}
}

static void show_source(const struct output *output, const char *file, unsigned line)
{
	buffer_append_text(output->text, " at ");
	show_padded_text(output, file, 0);
	if (line)
		buffer_printf(output->text, ":%u", line);
}

/* Without its line, a script's function is told from its namesakes as a native one is. */
static void show_script_frame(const struct output *output, const struct symbol_id_name *name,
			      enum field_kind kind)
{
	if (name->module && kind != FIELD_ADDRESS) {
		show_padded_text(output, name->module, 0);
		buffer_append_char(output->text, '`');
	}
	show_padded_text(output, name->symbol, 0);
	if (name->module && kind == FIELD_ADDRESS)
		show_source(output, name->script->path, name->script->line);
}

void show_symbol_id(const struct output *output, uint64_t symbol_id, enum field_kind kind)
{
	struct symbol_id_name name = { 0 };

	if (symbol_id)
		output->namer.name(output->namer.context, symbol_id, &name);
	if (name.script) {
		show_script_frame(output, &name, kind);
		return;
	}
	if (!name.module) {
		buffer_printf(output->text, "0x%" PRIx64, name.address);
		return;
	}

	show_padded_text(output, name.module, 0);
	if (kind == FIELD_MODULE)
		return;
	if (output->options->noresolve) {
		buffer_printf(output->text, ":0x%" PRIx64, name.module_offset);
		return;
	}
	buffer_append_char(output->text, '`');
	if (name.symbol)
		show_padded_text(output, name.symbol, 0);
	else
		buffer_printf(output->text, "0x%" PRIx64, name.module_offset - name.symbol_offset);
	if (kind != FIELD_SYMBOL && name.symbol_offset)
		buffer_printf(output->text, "+0x%" PRIx64, name.symbol_offset);
}

static const struct symbol_id_source *
frame_sources(const struct output *output, const struct value *stack, size_t index, size_t *count)
{
	const struct symbol_id_namer *namer = &output->namer;
	struct symbol_id_name name;

	*count = 0;
	if (!output->options->ulines || output->options->noresolve || !namer->sources)
		return NULL;
	namer->name(namer->context, value_frame(stack, index), &name);
	return name.script ? NULL
			   : namer->sources(namer->context, value_frame(stack, index), count);
}

size_t show_frame_levels(const struct output *output, const struct value *stack, size_t index)
{
	size_t count;

	frame_sources(output, stack, index, &count);
	return GREATER(count, 1);
}

void show_frame(const struct output *output, const struct value *stack, size_t index, size_t level,
		enum field_kind kind)
{
	size_t count;
	const struct symbol_id_source *sources = frame_sources(output, stack, index, &count);
	bool is_inlined = level + 1 < count;

	show_symbol_id(output, value_frame(stack, index), is_inlined ? FIELD_MODULE : kind);
	if (is_inlined) {
		buffer_append_char(output->text, '`');
		show_padded_text(output, sources[level].function, 0);
		buffer_append_text(output->text, " (inlined)");
	}
	if (level < count && sources[level].file && kind == FIELD_ADDRESS)
		show_source(output, sources[level].file, sources[level].line);
}

void show_stack(const struct output *output, const struct value *stack, size_t indent, int width)
{
	buffer_append_char(output->text, '\n');
	for (size_t i = 0; i < value_frame_count(stack); i++) {
		for (size_t level = 0; level < show_frame_levels(output, stack, i); level++) {
			buffer_repeat(output->text, ' ', indent);

			size_t start = output->text->length;
			show_frame(output, stack, i, level, FIELD_ADDRESS);
			show_on_one_line(output->text, start);
			show_padding(output, start, width);
			buffer_append_char(output->text, '\n');
		}
	}
}

static void dump_line(struct buffer *out, const unsigned char *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_printf(out, " %02x", bytes[i]);
	buffer_repeat(out, ' ', 3 * (DUMP_WIDTH - count) + 2);
	for (size_t i = 0; i < count; i++)
		buffer_append_char(out, (char)(is_printable(bytes[i]) ? bytes[i] : '.'));
	buffer_append_char(out, '\n');
}

void show_dump(const struct output *output, const void *bytes, size_t size)
{
	if (size > 0)
		buffer_append_text(output->text,
				   "\n             0  1  2  3  4  5  6  7  8  9  a  b  c"
				   "  d  e  f  0123456789abcdef\n");
	for (size_t offset = 0; offset < size; offset += DUMP_WIDTH) {
		buffer_printf(output->text, "     %5zx:", offset);
		dump_line(output->text, (const unsigned char *)bytes + offset,
			  LESSER(size - offset, DUMP_WIDTH));
	}
}

static void show_symbol(const struct output *output, const struct value *value)
{
	size_t start = output->text->length;

	show_symbol_id(output, value->word, value->field->kind);
	show_on_one_line(output->text, start);
}

void show_value(const struct output *output, const struct value *value)
{
	const struct field *field = value->field;

	if (field_is_symbol_id(field))
		show_symbol(output, value);
	else if (value_is_stack(value))
		show_stack(output, value, output->options->stackindent, 0);
	else if (field->kind == FIELD_STRING)
		show_text(output, value->bytes, value->word);
	else if (field->kind == FIELD_BYTES)
		show_dump(output, value->bytes, value->word);
	else if (field->kind == FIELD_FLOAT)
		buffer_printf(output->text, "%Lg", value_float(value));
	else if (field->kind == FIELD_KERNEL_SYMBOL)
		buffer_printf(output->text, "0x%" PRIx64, value->word);
	else if (field->is_signed)
		buffer_printf(output->text, "%" PRId64, value_signed(value));
	else
		buffer_printf(output->text, "%" PRIu64, value_unsigned(value));
}
