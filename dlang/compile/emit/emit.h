/* dlang/compile/emit/emit.h: from a checked clause to bytecode. */
#pragma once

#include "dlang/compile/check/check.h"

struct compiled_routine {
	struct routine routine;
	const struct parsed_clause *clause;
	bool reads_result, reads_clock;
};

/* Adds what the code refers to to the program's catalog. The program owns the result. */
struct error *emit_clause(struct program *program, const struct parsed_clause *clause,
			  const struct checked_clause *checked,
			  const struct routine **out) MUST_CHECK;
