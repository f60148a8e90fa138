/*
 * dlang/runtime/subroutine.h: the functions that D can call.
 *
 * Each has one row, which the checker, the tracer and the agent all read. The agent, which runs
 * clauses inside a target, is compiled from the same functions as the tracer.
 */
#pragma once

#include "base/common.h"

struct call;
struct operation;
struct machine;

enum subroutine_trait {
	SUBROUTINE_GIVES_STRING = 1 << 0,
	SUBROUTINE_ALLOCATES = 1 << 1,     /* gives scratch, of the size in its last argument */
	SUBROUTINE_FILLS_SCRATCH = 1 << 2, /* its last `void *` parameter must point to scratch */
	SUBROUTINE_DESTRUCTIVE = 1 << 3,
	SUBROUTINE_TAKES_STACK = 1 << 4,
	SUBROUTINE_READS_SCRIPT = 1 << 5, /* that stack has the frames of the target's script */
	SUBROUTINE_SPECULATES = 1 << 6,
};

/* Where a clause that calls the subroutine may run. */
enum subroutine_host {
	SUBROUTINE_IN_TRACER,
	SUBROUTINE_ANYWHERE, /* it only computes, reads memory, and asks for the agent's facts */
};

struct subroutine {
	const char *name;

	/*
	 * "RESULT (PARAMETER, PARAMETER, [OPTIONAL])" in D's types. The caller converts each
	 * argument to its parameter's type, and narrows an integer result to its type.
	 */
	const char *prototype;

	uint64_t (*function)(struct call *call);
	enum subroutine_host host;
	unsigned traits;
};

/* The row for OP_CALL's immediate, or NULL past the last. */
const struct subroutine *subroutine_at(size_t index);

/* OP_CALL. */
uint64_t subroutine_call(struct machine *machine, const struct operation *instruction,
			 const uint64_t *registers);
