/* Stacks and symbols are fetched here, straight into the key or record that wants them. */
#include "dlang/runtime/pack.h"

#include "dlang/runtime/dstring.h"

/* Where up to `size` bytes may be put. seal() then says how many were. */
static uint8_t *make_room(struct packer *packer, size_t size)
{
	uint8_t *bytes = area_reserve(packer->area, packer->size, WORD + pack_padded_size(size));

	return bytes ? bytes + WORD : NULL;
}

static bool seal(struct packer *packer, uint8_t *bytes, size_t size)
{
	uint8_t *last = bytes + align_down(size, WORD);

	word_store(bytes - WORD, size);
	word_store(last, size % WORD ? zero_extend(word_load(last), 8 * (size % WORD)) : 0);
	packer->size += WORD + pack_padded_size(size);
	return true;
}

static NOT_INLINED bool pack_any_string(struct machine *machine, struct packer *packer,
					uint64_t address)
{
	struct text text;
	uint8_t *bytes =
		string_text(machine, address, &text) ? make_room(packer, text.length) : NULL;

	if (!bytes)
		return false;
	bytes_move(bytes, text.bytes, text.length);
	return seal(packer, bytes, text.length);
}

static bool pack_string(struct machine *machine, struct packer *packer, uint64_t address)
{
	uint8_t *bytes = area_at(packer->area, packer->size, PACKED_SHORT_STRING);
	size_t size = bytes ? pack_short_string(machine, address, bytes) : 0;

	packer->size += size;
	return size || pack_any_string(machine, packer, address);
}

/* The pointer may be wild, or not in use, so this never faults. Returns how much it wrote. */
static size_t copy_pointee(struct machine *machine, uint64_t pointer, uint8_t *into)
{
	struct firing *firing = machine->firing;
	size_t count = firing->operations->read(firing, pointer, into + 1, machine->image->strsize);
	size_t length = count ? 1 + text_within((const char *)into + 1, count).length : 0;

	into[0] = '"';
	into[length] = '\0';
	return length + 1;
}

static bool pack_rendering(struct machine *machine, struct packer *packer, uint64_t address,
			   const struct field *field)
{
	size_t length;
	const char *text = machine->operations->render(machine, field, address, &length);
	uint8_t *bytes = machine->has_faulted ? NULL : make_room(packer, length);

	if (!bytes)
		return false;
	bytes_move(bytes, text, length);
	return seal(packer, bytes, length);
}

static bool pack_bytes(struct machine *machine, struct packer *packer, uint64_t address,
		       const struct field *field)
{
	size_t size = address || !field->is_optional ? field->size : 0;
	size_t room = size;

	if (field->rendering && size > 0)
		return pack_rendering(machine, packer, address, field);
	for (uint64_t words = field->text_words; words; words &= words - 1)
		room += machine->image->strsize + 2;

	uint8_t *bytes = make_room(packer, room);
	if (!bytes || !memory_read(machine, address, bytes, size))
		return false;
	for (uint64_t words = size ? field->text_words : 0, at = 0; words; words >>= 1, at += WORD)
		if (words & 1)
			size += copy_pointee(machine, word_load(bytes + at), bytes + size);
	return seal(packer, bytes, size);
}

static bool pack_stack(struct machine *machine, struct packer *packer, uint64_t id, size_t frames)
{
	struct firing *firing = machine->firing;
	size_t limit = LESSER(frames, machine->image->maxframes);
	void *symbol_ids = make_room(packer, limit * WORD);

	if (!symbol_ids)
		return false;
	size_t count = limit ? firing->operations->stack(firing, id, symbol_ids, limit) : 0;
	return seal(packer, symbol_ids, count * WORD);
}

static bool pack_symbol_id(struct machine *machine, struct packer *packer, uint64_t address,
			   enum symbol_precision precision)
{
	struct firing *firing = machine->firing;

	return pack_word(packer, firing->operations->symbol_id(firing, address, precision));
}

static NOT_INLINED bool pack_value(struct machine *machine, struct packer *packer,
				   const struct field *field, uint64_t value)
{
	switch (field->kind) {
	case FIELD_INTEGER:
		return pack_word(packer, field->is_shown_pointer ? memory_untag(value) : value);
	case FIELD_STRING:
		return pack_string(machine, packer, value);
	case FIELD_STACK:
		return pack_stack(machine, packer, value, field->size);
	case FIELD_KERNEL_STACK:
		return pack_stack(machine, packer, value, 0);
	case FIELD_ADDRESS:
		return pack_symbol_id(machine, packer, value, PRECISION_ADDRESS);
	case FIELD_SYMBOL:
		return pack_symbol_id(machine, packer, value, PRECISION_SYMBOL);
	case FIELD_MODULE:
		return pack_symbol_id(machine, packer, value, PRECISION_MODULE);
	default:
		return field_is_word(field) ? pack_word(packer, value)
					    : pack_bytes(machine, packer, value, field);
	}
}

bool pack_tuple(struct machine *machine, struct packer *packer, struct tuple tuple,
		const uint64_t *registers, uint8_t first)
{
	for (uint32_t i = 0; i < tuple.count; i++)
		if (!pack_value(machine, packer, &machine->image->fields[tuple.first + i],
				registers[(uint8_t)(first + i)]))
			return false;
	return true;
}

/* Most keys are integers or strings, which need no call. */
FLATTENED bool pack_keys(struct machine *machine, struct packer *packer, struct tuple tuple,
			 const struct operation *instruction, const uint64_t *registers)
{
	const struct field *fields = &machine->image->fields[tuple.first];
	bool fits = true;

	for (uint32_t i = 0; i < tuple.count && fits; i++) {
		uint64_t value = registers[(uint8_t)(instruction->b + i)];

		if (field_is_plain_integer(&fields[i]))
			fits = pack_word(packer, value);
		else if (fields[i].kind == FIELD_STRING)
			fits = pack_string(machine, packer, value);
		else if (instruction->opcode == OP_AGGREGATE &&
			 pack_stack_by_id(machine, &fields[i], value))
			fits = pack_word(packer, PACKED_STACK_ID_SIZE) && pack_word(packer, value);
		else
			fits = pack_value(machine, packer, &fields[i], value);
	}
	return fits;
}
