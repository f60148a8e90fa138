/*
 * dlang/runtime/pack.h: values laid end to end, as keys and records hold them.
 *
 * A number or a symbol ID is one word. Anything else is a word that gives its size in bytes, those
 * bytes, and from one to eight zeros that fill the last word. So equal values have equal bytes.
 */
#pragma once

#include "dlang/runtime/bytes.h"
#include "dlang/runtime/machine.h"
#include "dlang/runtime/table.h"

static inline bool field_is_word(const struct field *field)
{
	return field->kind == FIELD_FLOAT
		       ? field->size <= WORD
		       : field->kind != FIELD_STRING && field->kind != FIELD_BYTES &&
				 field->kind != FIELD_STACK && field->kind != FIELD_KERNEL_STACK;
}

static inline bool field_is_symbol_id(const struct field *field)
{
	return field->kind == FIELD_ADDRESS || field->kind == FIELD_SYMBOL ||
	       field->kind == FIELD_MODULE;
}

/* How much room follows the word that gives the size. */
static inline uint64_t pack_padded_size(uint64_t size)
{
	return align_up(size + 1, WORD);
}

struct packer {
	struct area *area;
	size_t size;
};

/* These fail if the machine faults, or else if the area is full. */
static inline bool pack_word(struct packer *packer, uint64_t word)
{
	uint8_t *bytes = area_reserve(packer->area, packer->size, WORD);

	if (!bytes)
		return false;
	word_store(bytes, word);
	packer->size += WORD;
	return true;
}

/* The values are in `registers`, from number `first` on. */
bool pack_tuple(struct machine *machine, struct packer *packer, struct tuple tuple,
		const uint64_t *registers, uint8_t first);

/* The index that the instruction names, then the values in its registers from B on. */
static inline bool pack_indexed(struct machine *machine, struct packer *packer, struct tuple tuple,
				const struct operation *instruction, const uint64_t *registers)
{
	return pack_word(packer, instruction->immediate) &&
	       (tuple.count == 0 || pack_tuple(machine, packer, tuple, registers, instruction->b));
}

static inline struct table_key pack_key(const struct packer *packer)
{
	return (struct table_key){ packer->area->bytes, packer->size };
}
