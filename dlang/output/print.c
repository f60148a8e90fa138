/* Types may come from a target's debug information, so their sizes and nesting are not trusted. */
#include "dlang/output/print.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "dlang/options.h"
#include "dlang/output/printer.h"
#include "dlang/output/show.h"
#include "dlang/runtime/bytes.h"

enum { MARGIN = 44, DEPTH_LIMIT = 64, BRIEF_ITEMS = 8, BRIEF_TEXT = 48 };

/* How many members and elements are shown of what has contents: under flowargs, and elsewhere. */
enum { BRIEF_CONTENTS = 16, WHOLE_CONTENTS = 100 };

enum { ROOM_TO_CLOSE = 40 }; /* for a last number, and to say how many more there are */

static bool is_compound(const struct printer *printer, const struct shown_item *item)
{
	return (item->type->kind == PRINTABLE_STRUCT || item->type->kind == PRINTABLE_ARRAY) &&
	       !contents_are_shown(printer, item);
}

static uint64_t end_of(const struct shown_item *item)
{
	return item->bit_width ? (item->bit_offset + item->bit_width + 7) / 8
			       : item->bit_offset / 8 + item->type->size;
}

static bool is_present(const struct printer *printer, const struct shown_item *item)
{
	return item->type->size <= printer->size && end_of(item) <= printer->size;
}

static unsigned bit_count(uint64_t bits)
{
	return bits > 0 && bits < 64 ? bits : 64;
}

static uint64_t integer_of(const struct printer *printer, const struct shown_item *item)
{
	unsigned bits = bit_count(item->bit_width ? item->bit_width : 8 * item->type->size);
	size_t start = item->bit_offset / 8;
	unsigned __int128 wide = 0;

	memcpy(&wide, printer->bytes + start, LESSER(end_of(item) - start, sizeof wide));
	wide >>= item->bit_offset % 8;
	return item->type->is_signed ? sign_extend(wide, bits) : zero_extend(wide, bits);
}

static bool is_zero(const struct printer *printer, const struct shown_item *item)
{
	if (!is_present(printer, item))
		return false;
	if (item->bit_width)
		return integer_of(printer, item) == 0;
	for (uint64_t i = item->bit_offset / 8; i < end_of(item); i++)
		if (printer->bytes[i])
			return false;
	return true;
}

static const char *enumerator_name(const struct printable *type, uint64_t value)
{
	unsigned bits = bit_count(8 * type->size);

	for (size_t i = 0; type->kind == PRINTABLE_ENUM && i < type->count; i++)
		if (zero_extend(type->enumerators[i].value ^ value, bits) == 0)
			return type->enumerators[i].name;
	return NULL;
}

static void append_integer(const struct output *output, const struct printable *type,
			   uint64_t value)
{
	const char *name = enumerator_name(type, value);

	if (name)
		show_padded_text(output, name, 0);
	else if (type->kind == PRINTABLE_POINTER)
		buffer_printf(output->text, "0x%" PRIx64, value);
	else if (type->kind == PRINTABLE_CHARACTER && value >= ' ' && value <= '~')
		buffer_printf(output->text, "'%c'", (char)value);
	else
		buffer_printf(output->text, type->is_signed ? "%" PRId64 : "%" PRIu64, value);
}

/* With as few digits as will give the same number back. */
static void append_float(struct buffer *out, const char *bytes, size_t size)
{
	long double number = float_from_bytes(bytes, size);
	size_t start = out->length;

	for (int digits = 6; digits <= LDBL_DECIMAL_DIG; digits++) {
		buffer_truncate(out, start);
		buffer_printf(out, "%.*Lg", digits, number);

		const char *text = out->bytes + start;
		if (number == (size == sizeof(float)    ? strtof(text, NULL)
			       : size == sizeof(double) ? strtod(text, NULL)
							: strtold(text, NULL)))
			return;
	}
}

static void append_quoted(const struct printer *printer, const char *text, size_t length)
{
	struct buffer *out = printer->output->text;

	buffer_append_char(out, '"');
	show_escaped(out, text, LESSER(length, printer->longest_text));
	buffer_append_text(out, length > printer->longest_text ? "\"..." : "\"");
}

/* The text that a pointer led to when the probe fired, or NULL. */
static const char *pointee_of(const struct printer *printer, const struct shown_item *item)
{
	uint64_t word = item->bit_offset / 64;
	const char *text = printer->texts;

	if (item->type->kind != PRINTABLE_POINTER || word >= 64 ||
	    !(printer->text_words >> word & 1))
		return NULL;
	for (uint64_t i = 0; i < word && text < printer->texts_end; i++)
		if (printer->text_words >> i & 1)
			text += strlen(text) + 1;
	return text < printer->texts_end && *text ? text + 1 : NULL;
}

static void append_scalar(const struct printer *printer, const struct shown_item *item)
{
	const struct printable *type = item->type;
	const char *bytes = printer->bytes + item->bit_offset / 8;
	struct buffer *out = printer->output->text;
	size_t size = end_of(item) - item->bit_offset / 8;

	if (type->kind == PRINTABLE_FLOAT) {
		append_float(out, bytes, size);
	} else if (type->kind == PRINTABLE_STRING) {
		append_quoted(printer, bytes, strnlen(bytes, size));
	} else if (type->size == 0) {
		buffer_append_text(out, "()"); /* Rust's */
	} else {
		append_integer(printer->output, type, integer_of(printer, item));
	}
}

static struct shown_item part_of(const struct shown_item *whole, size_t index)
{
	const struct printable *type = whole->type;
	struct shown_item part = { .bit_offset = whole->bit_offset,
				   .depth = whole->depth + 1,
				   .is_in_union = whole->is_in_union || type->is_union };

	if (type->kind == PRINTABLE_ARRAY) {
		part.type = type->element;
		part.bit_offset += 8 * index * type->element->size;
	} else {
		part.name = type->members[index].name;
		part.type = type->members[index].type;
		part.bit_offset += type->members[index].bit_offset;
		part.bit_width = type->members[index].bit_width;
	}
	return part;
}

/* What a `char *` points to, after `lead`. False if that is not known. */
static bool append_pointee(const struct printer *printer, const struct shown_item *item,
			   const char *lead)
{
	const char *text = pointee_of(printer, item);

	if (printer->target)
		return contents_append_c_string(printer, item, lead);
	if (text) {
		buffer_append_text(printer->output->text, lead);
		append_quoted(printer, text, strlen(text));
	}
	return text;
}

/* A pointer is shown with its address, as one to text is. */
static void append_leaf(const struct printer *printer, const struct shown_item *item)
{
	bool has_contents = contents_are_shown(printer, item);
	size_t left = WHOLE_CONTENTS;

	if (!has_contents || item->type->kind == PRINTABLE_POINTER) {
		append_scalar(printer, item);
		if (!has_contents || is_zero(printer, item)) {
			append_pointee(printer, item, " ");
			return;
		}
		buffer_append_char(printer->output->text, ' ');
	}
	contents_append(printer, item, &left);
}

static void append_item(struct printer *printer, const struct shown_item *item);

static void append_parts(struct printer *printer, const struct shown_item *item)
{
	bool is_array = item->type->kind == PRINTABLE_ARRAY;

	for (size_t i = 0; i < item->type->count && !printer->is_cut; i++) {
		struct shown_item part = part_of(item, i);
		bool is_empty = is_zero(printer, &part);

		if (is_array && is_empty &&
		    (part.type->kind == PRINTABLE_CHARACTER || part.type->size == 0))
			break;
		if (is_array || !is_empty)
			append_item(printer, &part);
	}
}

static void append_item(struct printer *printer, const struct shown_item *item)
{
	struct buffer *out = printer->output->text;
	bool is_array = item->type->kind == PRINTABLE_ARRAY;

	buffer_repeat(out, ' ', MARGIN + item->depth);
	printer->is_cut =
		is_compound(printer, item)
			? item->depth > DEPTH_LIMIT ||
				  (item->depth > 0 && item->bit_offset / 8 >= printer->size)
			: !is_present(printer, item);
	if (printer->is_cut) {
		buffer_append_text(out, "...\n");
		return;
	}

	AUTO_FREE char *label = item->name ? xasprintf(".%s = (%s)", item->name, item->type->name)
					   : xasprintf("(%s)", item->type->name);
	show_padded_text(printer->output, label, 0);
	if (is_compound(printer, item)) {
		buffer_append_text(out, is_array ? " [\n" : " {\n");
		append_parts(printer, item);
		buffer_repeat(out, ' ', MARGIN + item->depth);
		buffer_append_char(out, is_array ? ']' : '}');
	} else {
		append_leaf(printer, item);
	}
	buffer_append_text(out, item->depth > 0 || !is_compound(printer, item) ? ",\n" : "\n");
}

static struct printer printer_for(const struct output *output, const struct value *value)
{
	struct printer printer = {
		.output = output,
		.bytes = value->bytes ? value->bytes : (const char *)&value->word,
		.size = value->bytes ? value->word : sizeof value->word,
		.longest_text = SIZE_MAX,
	};

	if (value->field->text_words && printer.size > value->field->size) {
		printer.size = value->field->size;
		printer.text_words = value->field->text_words;
		printer.texts = printer.bytes + printer.size;
		printer.texts_end = printer.bytes + value->word;
	}
	return printer;
}

void print_append(const struct output *output, const struct value *value)
{
	struct printer printer = printer_for(output, value);
	struct printable type = *value->field->type;

	if (value->field->rendering) {
		show_text(output, value->bytes, value->word);
		return;
	}
	if (value->field->kind == FIELD_STRING)
		type.size = printer.size;
	else if (value->field->kind == FIELD_INTEGER)
		type.size = value_integer_size(value);
	printer.size = LESSER(printer.size, output->options->printsize);
	append_item(&printer, &(struct shown_item){ .type = &type });
}

/* --- On one line --- */

bool printer_has_room(const struct printer *printer, size_t left)
{
	return left > 0 &&
	       (!printer->longest_line || printer->output->text->length < printer->longest_line);
}

/* Rust numbers the members of a tuple. */
static bool is_tuple(const struct printable *type)
{
	return type->kind == PRINTABLE_STRUCT && type->count > 0 && type->members->name &&
	       text_equal(type->members->name, "__0");
}

/* C++ libraries are full of base classes that hold nothing. */
static bool is_hollow(const struct printable *type)
{
	for (size_t i = 0; type->kind == PRINTABLE_STRUCT && i < type->count; i++)
		if (!is_hollow(type->members[i].type))
			return false;
	return type->kind == PRINTABLE_STRUCT;
}

static void append_brief_parts(const struct printer *printer, const struct shown_item *item,
			       size_t *left)
{
	struct buffer *out = printer->output->text;
	const char *separator = "";
	size_t i = 0;

	buffer_append_char(out, is_tuple(item->type) ? '(' : '{');
	for (; i < item->type->count && printer_has_room(printer, *left); i++) {
		struct shown_item part = part_of(item, i);

		if (!part.name && item->type->kind == PRINTABLE_STRUCT && is_hollow(part.type))
			continue;
		--*left;
		buffer_append_text(out, separator);
		separator = ", ";
		if (part.name && !is_tuple(item->type)) {
			show_padded_text(printer->output, part.name, 0);
			buffer_append_char(out, '=');
		}
		printer_append_brief(printer, &part, left);
	}
	if (i < item->type->count)
		buffer_printf(out, "%s...", separator);
	buffer_append_char(out, is_tuple(item->type) ? ')' : '}');
}

void printer_append_brief(const struct printer *printer, const struct shown_item *item,
			  size_t *left)
{
	if (is_compound(printer, item))
		append_brief_parts(printer, item, left);
	else if (!is_present(printer, item))
		buffer_append_text(printer->output->text, "...");
	else if (contents_are_shown(printer, item))
		contents_append(printer, item, left);
	else if (!append_pointee(printer, item, ""))
		append_scalar(printer, item);
}

void print_append_brief(const struct output *output, const struct value *value)
{
	struct printer printer = printer_for(output, value);
	size_t left = BRIEF_ITEMS;

	printer.longest_text = BRIEF_TEXT;
	if (!value->field->type)
		show_value(output, value);
	else if (printer.size == 0 && value->field->size > 0)
		buffer_append_text(output->text, "<optimised out>");
	else if (value->field->rendering)
		show_text(output, value->bytes, value->word);
	else
		printer_append_brief(&printer, &(struct shown_item){ .type = value->field->type },
				     &left);
}

/* --- While the probe fires --- */

void print_render(const struct output *output, const struct field *field, const char *bytes,
		  struct live_target *target)
{
	size_t strsize = output->options->strsize;
	struct printer printer = { output, bytes, field->size, .longest_text = strsize,
				   .target = target };
	struct shown_item item = { .type = field->type,
				   .is_bare = field->rendering == RENDER_BARE };
	size_t left = WHOLE_CONTENTS;

	if (field->rendering == RENDER_BRIEF) {
		printer.longest_text = BRIEF_TEXT;
		left = BRIEF_CONTENTS;
	} else if (field->rendering == RENDER_BARE) {
		printer.longest_line = GREATER(strsize, 2 * ROOM_TO_CLOSE) - ROOM_TO_CLOSE;
		printer.is_within_contents = true;
	} else {
		printer.size = LESSER(printer.size, output->options->printsize);
	}
	if (field->rendering == RENDER_WHOLE && output->options->oformat != &json_format)
		append_item(&printer, &item);
	else
		printer_append_brief(&printer, &item, &left);
}
