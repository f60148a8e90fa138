/*
 * dlang/runtime/pack.h: values laid end to end, as keys and records hold them.
 *
 * A number or a symbol ID is one word. Anything else is a word that gives its size in bytes, those
 * bytes, and from one to eight zeros that fill the last word. So equal values have equal bytes.
 *
 * In the key of an agent's delta alone, a stack may be the PACKED_STACK_ID_SIZE bytes of its ID.
 */
#pragma once

#include "dlang/runtime/bytes.h"
#include "dlang/runtime/memory.h"
#include "dlang/runtime/table.h"

enum { PACKED_STACK_ID_SIZE = WORD - 1 }; /* which no list of frames has */

static inline bool field_is_word(const struct field *field)
{
	return field->kind == FIELD_FLOAT
		       ? field->size <= WORD
		       : field->kind != FIELD_STRING && field->kind != FIELD_BYTES &&
				 field->kind != FIELD_STACK && field->kind != FIELD_KERNEL_STACK;
}

/* Whether it is packed just as its register has it. */
static inline bool field_is_plain_integer(const struct field *field)
{
	return field->kind == FIELD_INTEGER && !field->is_shown_pointer;
}

static inline bool field_is_symbol_id(const struct field *field)
{
	return field->kind == FIELD_ADDRESS || field->kind == FIELD_SYMBOL ||
	       field->kind == FIELD_MODULE;
}

/* Whether, in the key of a delta, a stack's ID stands for its frames. */
static inline bool pack_stack_by_id(const struct machine *machine, const struct field *field,
				    uint64_t id)
{
	return field->kind == FIELD_STACK && id - 1 < machine->firing->kept_stacks;
}

/* How much room follows the word that gives the size. */
static inline uint64_t pack_padded_size(uint64_t size)
{
	return align_up(size + 1, WORD);
}

enum { PACKED_SHORT_STRING = 16 * WORD };

/*
 * Most strings fit into that many bytes, and are measured as they are copied, a word at a time.
 * This gives how many it has filled, or 0 for any other string. It never faults.
 */
static inline size_t pack_short_string(const struct machine *machine, uint64_t address,
				       uint8_t *bytes)
{
	struct text span = memory_span(machine, address);
	size_t limit =
		LESSER(LESSER(span.length, machine->image->strsize), PACKED_SHORT_STRING - WORD);

	for (size_t at = 0; at + WORD <= limit; at += WORD) {
		uint64_t word = word_load(span.bytes + at), nul = word_find_nul(word);

		if (nul) {
			word_store(bytes, at + __builtin_ctzll(nul) / 8);
			word_store(bytes + WORD + at, word & ((nul >> 7) - 1));
			return WORD + at + WORD;
		}
		word_store(bytes + WORD + at, word);
	}
	return 0;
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

/* The same for the keys of an array or an aggregation. */
bool pack_keys(struct machine *machine, struct packer *packer, struct tuple tuple,
	       const struct operation *instruction, const uint64_t *registers);

/* The index that the instruction names, then the values in its registers from B on. */
static inline bool pack_indexed(struct machine *machine, struct packer *packer, struct tuple tuple,
				const struct operation *instruction, const uint64_t *registers)
{
	return pack_word(packer, instruction->immediate) &&
	       (tuple.count == 0 || pack_keys(machine, packer, tuple, instruction, registers));
}

static inline struct table_key pack_key(const struct packer *packer)
{
	return (struct table_key){ packer->area->bytes, packer->size };
}
