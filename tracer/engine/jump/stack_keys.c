/*
 * A script that charges memory to the stack that allocated it has ustackof() in a key at every hit.
 * The agent packs only the ID (see dlang/runtime/pack.h), which is far quicker to hash and compare,
 * and of which many more fit in a thread buffer.
 */
#include "tracer/engine/jump/stack_keys.h"

#include "base/buffer.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/runtime/pack.h"
#include "dlang/session_shared.h"
#include "dlang/store/value.h"
#include "tracer/probe/probes.h"

static void append_stack(const struct probes *probes, const struct value *id, struct buffer *key)
{
	size_t limit = id->field->size;
	AUTO_FREE uint64_t *words = xreallocarray(NULL, limit + 2, sizeof *words);
	size_t count = stacks_recall(&probes->stacks, word_load(id->bytes), words + 1, limit);

	words[0] = count * WORD;
	words[count + 1] = 0;
	buffer_append(key, words, (count + 2) * WORD);
}

/* What makes no sense is left as it is, as is the bucket that ends the key of a histogram. */
static void expand(const struct probes *probes, struct tuple keys, struct table_key packed,
		   struct buffer *key)
{
	const struct field *fields = program_catalog(probes->program)->fields.items;
	struct unpacker unpacker = { packed.bytes + WORD, packed.bytes + packed.size };
	const uint8_t *copied_to = packed.bytes;
	struct value value;

	for (uint32_t i = 0; i < keys.count; i++) {
		const uint8_t *start = unpacker.next;

		if (!unpack_values(&unpacker, &fields[keys.first + i], 1, &value))
			break;
		if (value.field->kind == FIELD_STACK && value.word == PACKED_STACK_ID_SIZE) {
			buffer_append(key, copied_to, start - copied_to);
			append_stack(probes, &value, key);
			copied_to = unpacker.next;
		}
	}
	buffer_append(key, copied_to, unpacker.end - copied_to);
}

void stack_keys_take_table(struct probes *probes, struct area *deltas)
{
	const struct catalog *catalog = program_catalog(probes->program);
	AUTO_BUFFER struct buffer packed = { 0 };
	AUTO_BUFFER struct buffer key = { 0 };

	if (probes->stacks.frames.count == 0) {
		session_take_table(probes->session, deltas);
		return;
	}
	for (struct table_cursor cursor = { 0 }; table_next(deltas, &cursor);) {
		/* The target could change the key while it is being read. */
		buffer_truncate(&packed, 0);
		buffer_append(&packed, cursor.key.bytes, cursor.key.size);

		uint64_t index = word_load(packed.bytes);
		if (index < catalog->aggregations.count) {
			buffer_truncate(&key, 0);
			expand(probes, catalog->aggregations.items[index].keys,
			       (struct table_key){ (uint8_t *)packed.bytes, packed.length }, &key);
			cursor.key = (struct table_key){ (uint8_t *)key.bytes, key.length };
		}
		session_take_delta(probes->session, &cursor);
	}
}
