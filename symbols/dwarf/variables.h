/* symbols/dwarf/variables.h: parameters, locals and globals. */
#pragma once

#include "base/native_type.h"
#include "base/vector.h"
#include "symbols/dwarf/info.h"

struct debug_function;

enum storage_class {
	STORAGE_NONE,     /* it is only declared, or was optimised out altogether */
	STORAGE_CONSTANT, /* the compiler knew its value */
	STORAGE_STATIC,   /* at one address */
	STORAGE_THREAD,   /* at one offset in each thread's block for the object */
	STORAGE_FIXED,    /* in one place, once its function's prologue has run */
	STORAGE_MOVING,   /* in a place that depends on the pc */
};

struct debug_variable {
	const char *name; /* NULL for a parameter without one */
	const struct native_type *type;
	enum storage_class storage;
	uint64_t address; /* for static storage; for a thread's, the offset */
};

struct debug_variable_list {
	VECTOR_FIELDS(const struct debug_variable *);
};

/*
 * The locals and parameters in scope at an address. Of those that share a name, the first counts.
 */
struct error *debug_locals(struct debug_info *info, struct debug_function *function,
			   uint64_t address, struct debug_variable_list *out) MUST_CHECK;
