/* What all kinds share: numbers, records and arrays, and the way from one to another. */
#include "tracer/probe/decode/kind.h"

#include <string.h>

#include "base/text.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/names.h"

static uint64_t load(const void *bytes, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, LESSER(size, sizeof value));
	return value;
}

static void show_bytes_as(struct view *view, const struct kind *kind, struct item item)
{
	if (kind->shape == SHAPE_VALUE)
		item = (struct item){ .value = load(item.bytes, item.size) };
	show_item(view, kind, item);
}

static void show_members(struct view *view, const struct kind_member *members, const char *record)
{
	notation_open(&view->notation, '{');
	for (const struct kind_member *member = members; member->name; member++) {
		if (!member->kind) {
			notation_omission(&view->notation);
			continue;
		}
		notation_key(&view->notation, member->name);
		show_bytes_as(view, decoder_kind(view->decoder, member->kind),
			      (struct item){ 0, record + member->offset, member->size, 1 });
	}
	notation_close(&view->notation, '}');
}

static void show_names(struct view *view, const struct names *names, uint64_t value)
{
	AUTO_BUFFER struct buffer text = { 0 };

	names_append(names, value, &text);
	notation_word(&view->notation, "%s", buffer_text(&text));
}

void show_item(struct view *view, const struct kind *kind, struct item item)
{
	if (kind->shape == SHAPE_VALUE && kind->size == sizeof(uint32_t))
		item.value = (uint32_t)item.value;
	if (kind->names)
		show_names(view, kind->names, item.value);
	else if (kind->show)
		kind->show(view, item);
	else if (item.bytes)
		show_members(view, kind->members, item.bytes);
}

void show_number(struct view *view, const char *kind, uint64_t value)
{
	show_item(view, decoder_kind(view->decoder, kind), (struct item){ .value = value });
}

void show_record(struct view *view, const char *kind, const void *bytes)
{
	const struct kind *found = decoder_kind(view->decoder, kind);

	show_item(view, found, (struct item){ 0, bytes, found->size, 1 });
}

void show_field(struct view *view, const char *key, const char *kind, uint64_t value)
{
	notation_key(&view->notation, key);
	show_number(view, kind, value);
}

static struct item item_at(struct item array, size_t index, size_t size)
{
	return (struct item){ array.value + index * size, (const char *)array.bytes + index * size,
			      size, 1 };
}

void show_list(struct view *view, const struct kind *kind, struct item item)
{
	size_t count = item.size / kind->size;

	notation_open(&view->notation, '[');
	for (size_t i = 0; i < count; i++) {
		notation_item(&view->notation);
		show_bytes_as(view, kind, item_at(item, i, kind->size));
	}
	if (count < item.length)
		notation_cut(&view->notation);
	notation_close(&view->notation, ']');
}

void show_bits(struct view *view, struct item item, const char *kind)
{
	const uint8_t *bytes = item.bytes;

	notation_open(&view->notation, '[');
	for (size_t bit = 0; bit < LESSER(item.length, 8 * item.size); bit++) {
		if (bytes[bit / 8] >> bit % 8 & 1) {
			notation_set_item(&view->notation);
			show_number(view, kind, bit);
		}
	}
	notation_close(&view->notation, ']');
}

static struct item find_item(const struct view *view, bool is_late, uint64_t source,
			     uint64_t address)
{
	const struct buffer *snapshot = is_late ? &view->call->after : &view->call->before;
	const struct span *span = snapshot_find(snapshot->bytes, snapshot->length, source);

	return span ? (struct item){ address, span->bytes, span->size, span->length }
		    : (struct item){ .value = address };
}

struct item follow(const struct view *view, struct item item, const void *pointer)
{
	uint64_t source = item.value + ((const char *)pointer - (const char *)item.bytes);

	return find_item(view, view->is_late, source, load(pointer, sizeof(uint64_t)));
}

struct item argument_item(const struct view *view, size_t index, bool is_late)
{
	return find_item(view, is_late, index, view->call->arguments[index]);
}

const char *constant_name(const struct view *view, const char *set, uint64_t value)
{
	return names_find(decoder_kind(view->decoder, set)->names, (uint32_t)value) ?: "";
}

void append_constants(const struct view *view, const char *set, uint64_t value, struct buffer *out)
{
	names_append(decoder_kind(view->decoder, set)->names, value, out);
}
