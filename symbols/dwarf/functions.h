/* symbols/dwarf/functions.h: functions and their inlined copies, with their signatures. */
#pragma once

#include "base/native_type.h"
#include "base/vector.h"
#include "symbols/dwarf/info.h"

struct debug_variable;

enum source_language {
	LANGUAGE_C_FAMILY,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_ASSEMBLER,
	LANGUAGE_OTHER
};

/* One body of code: a function, or one inlined copy of it. */
struct debug_function {
	const char *name;   /* with its namespaces */
	const char *symbol; /* mangled, if the language mangles and the compiler says how */
	enum source_language language;
	uint64_t entry; /* 0 for a mere declaration */
	bool is_inlined;
	bool is_exported;
	bool is_from_gcc;
	bool is_optimised;       /* it may be, too, although the compiler does not say */
	bool has_own_convention; /* not the platform's */
	bool is_reshaped;  /* the compiler says that it has changed the parameters or the result */
	bool is_old_style; /* C without a prototype, whose callers pass a float as a double */
};

struct debug_signature {
	struct native_type type; /* a function's, with the names of the parameters */
	const struct debug_variable *const *parameters;

	/* Only Go has several results, or names for them. The first is the type's target. */
	size_t result_count;
	const struct native_member *results;
};

struct source_position {
	const char *file; /* NULL if unknown */
	unsigned line;
};

/* The function, not inlined, that has code at an address. *out is NULL if there is none. */
struct error *debug_function_at(struct debug_info *info, uint64_t address,
				struct debug_function **out) MUST_CHECK;

/* Where it is defined. */
struct source_position debug_function_position(struct debug_function *function);

struct error *debug_function_signature(struct debug_function *function,
				       const struct debug_signature **out) MUST_CHECK;

struct debug_function_list {
	VECTOR_FIELDS(struct debug_function *);
};

/* Every inlined copy of every function. No unit is begun once `most_entries` have been read. */
struct error *debug_inlined_copies(struct debug_info *info, size_t most_entries,
				   struct debug_function_list *out) MUST_CHECK;
