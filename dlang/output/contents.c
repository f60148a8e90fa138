/*
 * Strings, containers, smart pointers and variants as what they hold, read while a probe fires.
 *
 * The value may be half built, moved from or freed, so no count is trusted, and pointers may form a
 * ring. Each element, and each step through a pointer, uses up one of the items that are left.
 */
#include <inttypes.h>

#include "base/native_contents.h"
#include "base/text.h"
#include "dlang/output/printer.h"
#include "dlang/output/show.h"
#include "dlang/runtime/bytes.h"

enum { LARGEST_ELEMENT = 4096, LONGEST_CHARACTER = 4 };

#define UP_TO_NUL UINT64_MAX

/* Elements in the target or, if `bytes` is set, in the value itself. */
struct element_run {
	uint64_t address;
	const char *bytes;
	uint64_t count, element_size;
};

static uint64_t number_at(const char *bytes, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, bytes, size);
	return number;
}

static const char *bytes_of(const struct printer *printer, const struct shown_item *item)
{
	return printer->bytes + item->bit_offset / 8;
}

static const struct printable *describe(const struct printer *printer,
					const struct native_type *type)
{
	return printer->target->describe(printer->target->context, type);
}

static size_t read_target(const struct printer *printer, uint64_t address, void *bytes, size_t size)
{
	return size ? printer->target->read(printer->target->context, address, bytes, size) : 0;
}

static void append_unreadable(const struct printer *printer, uint64_t address)
{
	buffer_printf(printer->output->text, "<unreadable at 0x%" PRIx64 ">", address);
}

/* --- Text --- */

/* As show_escaped(), but what is visible in UTF-8 stays as it is. */
static void append_quoted(const struct printer *printer, const struct buffer *text)
{
	struct buffer *out = printer->output->text;
	uint32_t c = 0, previous = 0;
	size_t at = 0;

	buffer_append_char(out, '"');
	for (size_t length; at < LESSER(text->length, printer->longest_text);
	     at += length, previous = c) {
		length = GREATER(utf8_decode(text->bytes + at, text->length - at, &c), 1);
		if (length > 1 && !unicode_is_hidden(c, previous))
			buffer_append(out, text->bytes + at, length);
		else
			show_escaped(out, text->bytes + at, length);
	}
	buffer_append_text(out, at < text->length ? "\"..." : "\"");
}

static void append_utf8(struct buffer *out, uint32_t c)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned following = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);

	buffer_append_char(out, (char)(leads[following] | LESSER(c >> 6 * following, 0xff)));
	while (following-- > 0)
		buffer_append_char(out, (char)(0x80 | (c >> 6 * following & 0x3f)));
}

static void append_units(struct buffer *out, const char *bytes, size_t count, size_t unit_size)
{
	enum { FIRST_HALF = 0xd800, SECOND_HALF = 0xdc00, HALF_BITS = 10, HALF_MASK = 0x3ff };

	for (size_t i = 0; i < count; i++) {
		uint32_t c = number_at(bytes + i * unit_size, unit_size);
		uint32_t next =
			i + 1 < count ? number_at(bytes + (i + 1) * unit_size, unit_size) : 0;

		if ((c & ~HALF_MASK) == FIRST_HALF && (next & ~HALF_MASK) == SECOND_HALF) {
			c = 0x10000 + ((c & HALF_MASK) << HALF_BITS | (next & HALF_MASK));
			i++;
		}
		if (unit_size == 1)
			buffer_append_char(out, (char)c);
		else
			append_utf8(out, c);
	}
}

/* As UTF-8, and a little more than is shown. False if some of that cannot be read. */
static bool read_text(const struct printer *printer, struct element_run run, struct buffer *out)
{
	size_t unit = run.element_size;
	size_t wanted = LESSER(run.count, printer->longest_text + LONGEST_CHARACTER);
	AUTO_FREE char *copy = run.bytes ? NULL : xmalloc(wanted * unit + 1);
	size_t count =
		run.bytes ? wanted : read_target(printer, run.address, copy, wanted * unit) / unit;

	append_units(out, run.bytes ?: copy, count, unit);
	if (run.count == UP_TO_NUL && strlen(buffer_text(out)) < out->length) {
		buffer_truncate(out, strlen(buffer_text(out)));
		return true;
	}
	return count == wanted;
}

static void append_read_text(const struct printer *printer, const struct shown_item *item,
			     const struct buffer *text)
{
	if (item->is_bare)
		buffer_append(printer->output->text, buffer_text(text), text->length);
	else
		append_quoted(printer, text);
}

static void append_text(const struct printer *printer, const struct shown_item *item,
			struct element_run run)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (read_text(printer, run, &text)) {
		append_read_text(printer, item, &text);
	} else if (item->is_bare) {
		printer->target->has_failed = true;
		printer->target->bad_address = run.address + text.length;
	} else {
		append_unreadable(printer, run.address);
	}
}

bool contents_append_c_string(const struct printer *printer, const struct shown_item *item,
			      const char *lead)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (!item->type->points_to_text || item->is_in_union ||
	    !read_text(printer,
		       (struct element_run){ number_at(bytes_of(printer, item), WORD), NULL,
					     UP_TO_NUL, 1 },
		       &text))
		return false;
	buffer_append_text(printer->output->text, lead);
	append_read_text(printer, item, &text);
	return true;
}

/* Bytes are as often text as numbers. False, with nothing added, unless they read as text. */
static bool append_bytes_as_text(const struct printer *printer, const struct shown_item *item,
				 struct element_run run)
{
	AUTO_BUFFER struct buffer text = { 0 };
	uint32_t c = 0;

	if (!read_text(printer, run, &text) || (text.length == 0 && !item->is_bare))
		return false;
	for (size_t at = 0, length; at < LESSER(text.length, printer->longest_text); at += length) {
		length = utf8_decode(text.bytes + at, text.length - at, &c);
		if (length == 0 || (c != '\r' && unicode_is_hidden(c, 0)))
			return false;
	}
	append_read_text(printer, item, &text);
	return true;
}

/* --- Elements --- */

static bool append_value_at(const struct printer *printer, struct shown_item item, uint64_t address,
			    size_t *left)
{
	struct printer inner = *printer;

	inner.size = LESSER(item.type->size, LARGEST_ELEMENT);
	inner.is_within_contents = true;

	AUTO_FREE char *bytes = xmalloc(inner.size + 1);
	inner.bytes = bytes;
	--*left;
	if (read_target(printer, address, bytes, inner.size) < inner.size)
		return false;
	printer_append_brief(&inner, &item, left);
	return true;
}

static bool append_bit(const struct printer *printer, uint64_t address, uint64_t index,
		       size_t *left)
{
	uint8_t byte;

	--*left;
	if (read_target(printer, address + index / 8, &byte, 1) == 0)
		return false;
	buffer_append_text(printer->output->text, byte >> index % 8 & 1 ? "true" : "false");
	return true;
}

/* Without a type, the elements are bits. */
static void append_elements(const struct printer *printer, const struct printable *type,
			    struct element_run run, size_t *left)
{
	struct buffer *out = printer->output->text;
	uint64_t i = 0;

	buffer_append_char(out, '[');
	for (; i < run.count && printer_has_room(printer, *left); i++) {
		uint64_t address = run.address + i * run.element_size;

		buffer_append_text(out, i > 0 ? ", " : "");
		if (type ? !append_value_at(printer, (struct shown_item){ .type = type }, address,
					    left)
			 : !append_bit(printer, run.address, i, left)) {
			append_unreadable(printer, address);
			i = run.count - 1;
		}
	}
	if (i < run.count)
		buffer_printf(out, "%s... %" PRIu64 " more", i > 0 ? ", " : "", run.count - i);
	buffer_append_char(out, ']');
}

/*
 * One bit tells a long string from a short one, and the rest of that byte is the short one's
 * length. It is the first bit of the value or, where the pointer comes first, the last.
 */
static bool find_short_string(const struct native_contents *contents, const char *bytes,
			      struct element_run *run)
{
	enum { LAST_BYTE = 23 };
	bool is_at_start = contents->pointer_offset > 0;
	uint8_t byte = bytes[is_at_start ? 0 : LAST_BYTE];

	if (byte & (is_at_start ? 1 : 0x80))
		return true;
	run->bytes = is_at_start ? bytes + run->element_size : bytes;
	run->count = is_at_start ? byte >> 1 : byte;
	return run->count <= LAST_BYTE / run->element_size;
}

/* False if no such value can be. */
static bool find_run(const struct native_contents *contents, const char *bytes,
		     struct element_run *run)
{
	uint64_t extent = number_at(bytes + contents->extent_offset, WORD);

	run->address = number_at(bytes + contents->pointer_offset, WORD) + contents->header_size;
	run->count = extent;
	switch (contents->extent) {
	case EXTENT_END:
		run->count = (extent - run->address) / GREATER(run->element_size, 1);
		return extent >= run->address;
	case EXTENT_BIT_END:
		run->count = 8 * (extent - run->address) +
			     number_at(bytes + contents->extent_offset + WORD, sizeof(unsigned));
		return extent >= run->address;
	case EXTENT_NUL:
		run->count = UP_TO_NUL;
		return true;
	case EXTENT_COUNT_OR_SHORT:
		return find_short_string(contents, bytes, run) && run->count <= INT64_MAX;
	default:
		return extent <= INT64_MAX;
	}
}

static void append_sequence(const struct printer *printer, const struct shown_item *item,
			    size_t *left)
{
	const struct native_contents *contents = item->type->contents;
	const struct printable *element = describe(printer, contents->element);
	struct element_run run = { .element_size = element ? element->size : 0 };
	bool may_be_text = element && element->size == 1 &&
			   (element->kind == PRINTABLE_CHARACTER ||
			    (element->kind == PRINTABLE_INTEGER && !element->is_signed));

	if (!element)
		buffer_append_text(printer->output->text, "[...]");
	else if (!find_run(contents, bytes_of(printer, item), &run))
		buffer_append_text(printer->output->text, "<invalid>");
	else if (contents->kind == CONTENTS_TEXT)
		append_text(printer, item, run);
	else if (contents->kind == CONTENTS_BITS)
		append_elements(printer, NULL, run, left);
	else if (!may_be_text || !append_bytes_as_text(printer, item, run))
		append_elements(printer, element, run, left);
}

/* --- Pointers and variants --- */

/* A smart pointer, or any other that leads to contents. */
static void append_pointee(const struct printer *printer, const struct shown_item *item,
			   size_t *left)
{
	const struct native_contents *contents = item->type->contents;
	struct buffer *out = printer->output->text;
	uint64_t address = number_at(
		bytes_of(printer, item) + (contents ? contents->pointer_offset : 0), WORD);
	struct shown_item pointee = { .type = describe(printer,
						       contents ? contents->element
								: item->type->pointer->target),
				      .is_bare = item->is_bare };

	if (!address && contents)
		buffer_append_text(out, "nullptr");
	else if (!address || !pointee.type || pointee.type->size == 0)
		buffer_printf(out, "0x%" PRIx64, address);
	else if (!printer_has_room(printer, *left))
		buffer_append_text(out, "...");
	else if (!append_value_at(printer, pointee,
				  address + (contents ? contents->header_size : 0), left))
		append_unreadable(printer, address);
}

static const struct native_variant *find_variant(const struct native_contents *contents,
						 const char *bytes)
{
	uint64_t tag = number_at(bytes + contents->tag_offset, contents->tag_size);
	const struct native_variant *otherwise = NULL;

	for (size_t i = 0; i < contents->variant_count; i++) {
		const struct native_variant *variant = &contents->variants[i];

		if (variant->is_default)
			otherwise = variant;
		else if (number_at((const char *)&variant->tag, contents->tag_size) == tag)
			return variant;
	}
	return otherwise;
}

static void append_variant(const struct printer *printer, const struct shown_item *item,
			   size_t *left)
{
	const struct native_variant *variant =
		find_variant(item->type->contents, bytes_of(printer, item));
	struct printer inner = *printer;

	if (!variant) {
		buffer_append_text(printer->output->text, "<invalid>");
		return;
	}

	struct shown_item payload = {
		.type = variant->payload ? describe(printer, variant->payload) : NULL,
		.bit_offset = item->bit_offset + 8 * variant->offset,
		.is_bare = item->is_bare && !variant->name,
	};
	inner.is_within_contents = true;
	if (variant->name)
		show_padded_text(printer->output, variant->name, 0);
	if (payload.type && (!variant->name || payload.type->count > 0))
		printer_append_brief(&inner, &payload, left);
}

/* Within contents a reference stands for its value, as in Some(&7). */
bool contents_are_shown(const struct printer *printer, const struct shown_item *item)
{
	const struct printable *type = item->type;

	if (!printer->target || item->is_in_union)
		return false;
	return type->contents ||
	       (type->pointer && (type->leads_to_contents ||
				  (type->pointer->is_reference && printer->is_within_contents)));
}

void contents_append(const struct printer *printer, const struct shown_item *item, size_t *left)
{
	const struct native_contents *contents = item->type->contents;

	if (!contents || contents->kind == CONTENTS_POINTEE)
		append_pointee(printer, item, left);
	else if (contents->kind == CONTENTS_VARIANT)
		append_variant(printer, item, left);
	else
		append_sequence(printer, item, left);
}
