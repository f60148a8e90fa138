/* A key is constant if it is made of literals and the probe's names. pack.h gives its layout. */
#include "tracer/engine/jump/constant_key.h"

#include <string.h>

#include "dlang/catalog.h"
#include "dlang/runtime/pack.h"

static bool jumps_into(const struct operation *operation, int64_t after, int64_t last)
{
	return operation->opcode >= OP_JUMP && operation->opcode <= OP_JUMP_UNLESS &&
	       operation->immediate > after && operation->immediate <= last;
}

/* The last instruction before `use` that may have set a register, if no way leads round it. */
static const struct operation *source_of(const struct operation *code, const struct operation *use,
					 uint8_t index)
{
	const struct operation *source = NULL;

	for (const struct operation *operation = code; operation < use; operation++)
		if (operation->a == index && operation->opcode > OP_JUMP_UNLESS)
			source = operation;
	for (const struct operation *operation = code; source && operation < source; operation++)
		if (jumps_into(operation, source - code, use - code))
			return NULL;
	return source;
}

static void append_word(struct buffer *out, uint64_t word)
{
	buffer_append(out, &word, sizeof word);
}

static bool append_string(const struct translation_setting *setting, const char *text,
			  struct buffer *out)
{
	size_t length = strlen(text);

	append_word(out, length);
	buffer_append(out, text, length);
	buffer_repeat(out, 0, pack_padded_size(length) - length);
	return length <= setting->strsize;
}

static bool append_value(const struct translation_setting *setting,
			 const struct clause_source *clause, const struct field *field,
			 const struct operation *source, struct buffer *out)
{
	if (field->kind == FIELD_STRING && source->opcode == OP_PROBE_NAME)
		return append_string(setting, clause->names[source->immediate], out);
	if (field->kind == FIELD_STRING && source->opcode == OP_CONSTANT)
		return append_string(setting, setting->catalog->constants.bytes + source->immediate,
				     out);
	append_word(out, source->immediate);
	return field->kind == FIELD_INTEGER && source->opcode == OP_INTEGER;
}

bool constant_key(const struct translation_setting *setting, const struct clause_source *clause,
		  const struct operation *aggregate, struct buffer *out)
{
	const struct catalog *catalog = setting->catalog;
	struct tuple keys = catalog->aggregations.items[aggregate->immediate].keys;

	append_word(out, aggregate->immediate);
	for (uint32_t i = 0; i < keys.count; i++) {
		const struct operation *source =
			source_of(clause->routine->code, aggregate, aggregate->b + i);

		if (!source || !append_value(setting, clause,
					     &catalog->fields.items[keys.first + i], source, out))
			return false;
	}
	return true;
}
