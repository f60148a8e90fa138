/* dlang/compile/emit/emit.h: from a checked clause to bytecode. */
#pragma once

#include "dlang/compile/check/check.h"

struct compiled_routine {
	struct routine routine;
	const struct parsed_clause *clause;
	const struct probe *probe;        /* for which it was checked, or NULL */
	const struct position *positions; /* of each instruction in the script */
	bool reads_result, reads_clock;
};

/*
 * Fills in a routine of which the clause and the probe are set, and appends it to the program's.
 * What the code refers to is added to the program's catalog.
 */
struct error *emit_clause(struct program *program, const struct checked_clause *checked,
			  struct compiled_routine *compiled) MUST_CHECK;
