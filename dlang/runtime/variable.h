/* dlang/runtime/variable.h: the three instructions that reach variables. */
#pragma once

#include "dlang/runtime/machine.h"

/* A variable without keys has a word before its value that tells whether it has been set. */
enum { VARIABLE_STAMP_SIZE = sizeof(uint64_t) };

/*
 * The short way to a plain word: a global or self-> scalar without keys. Such a variable starts as
 * the zero that its area does, and so needs no stamp. NULL for others, and if the area has to grow.
 */
static inline uint64_t *variable_word(const struct machine *machine,
				      const struct variable *variable)
{
	const struct area *area = machine->areas[variable->word_area];
	uint64_t offset = (uint64_t)variable->offset + VARIABLE_STAMP_SIZE;

	return variable->word_area && offset + sizeof(uint64_t) <= area->size
		       ? (uint64_t *)(area->bytes + offset)
		       : NULL;
}

uint64_t variable_load(struct machine *machine, const struct operation *instruction,
		       const uint64_t *registers);
void variable_store(struct machine *machine, const struct operation *instruction,
		    const uint64_t *registers);
uint64_t variable_address(struct machine *machine, const struct operation *instruction,
			  const uint64_t *registers);
