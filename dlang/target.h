/*
 * dlang/target.h: the traced program's own types and variables, as the compiler asks for them.
 *
 * Every question is about one probe, which may be NULL. The probe's module is searched first, then
 * the executable, then the libraries. A `module` that is not NULL is the only one searched.
 */
#pragma once

#include "base/native_type.h"

struct probe;

struct target_variable {
	const char *name; /* NULL for a parameter without one */
	const struct native_type *type;
	uint32_t id;           /* by which a firing locates it */
	bool depends_on_probe; /* a global that has namesakes in other source files */
};

/* `module`name`, or a plain name. */
struct target_name {
	const char *module, *name;
};

/* An error says why there is no such thing. What they find lasts as long as the target. */
struct target_operations {
	/*
	 * What args[] means: a function's parameters or, at its return, the offset and the result.
	 */
	struct error *(*arguments)(void *context, const struct probe *probe,
				   const struct target_variable **out, size_t *count);

	struct error *(*local)(void *context, const struct probe *probe, const char *name,
			       struct target_variable *out);
	struct error *(*global)(void *context, const struct probe *probe, struct target_name name,
				struct target_variable *out);

	/* A function, or a variable whose type is not known: void, so it has only an address. */
	struct error *(*symbol)(void *context, const struct probe *probe, struct target_name name,
				struct target_variable *out);

	/*
	 * `kind` is that of a struct, union or enum, or NATIVE_TYPEDEF for a name with no keyword.
	 */
	struct error *(*type)(void *context, const struct probe *probe, enum native_kind kind,
			      struct target_name name, const struct native_type **out);
	struct error *(*enumerator)(void *context, const struct probe *probe,
				    struct target_name name, const struct native_type **type,
				    int64_t *value);
};

struct target_view {
	const struct target_operations *operations; /* NULL if there is no program to ask */
	void *context;
};
