/* dlang/runtime/variable.h: the three instructions that reach variables. */
#pragma once

#include "dlang/runtime/machine.h"

/* A variable without keys has a word before its value that tells whether it has been set. */
enum { VARIABLE_STAMP_SIZE = sizeof(uint64_t) };

uint64_t variable_load(struct machine *machine, const struct operation *instruction,
		       const uint64_t *registers);
void variable_store(struct machine *machine, const struct operation *instruction,
		    const uint64_t *registers);
uint64_t variable_address(struct machine *machine, const struct operation *instruction,
			  const uint64_t *registers);
