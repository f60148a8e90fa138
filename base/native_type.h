/*
 * base/native_type.h: a type of the traced program.
 *
 * The debug information describes it, the calling convention places it and D imports it. Those
 * three know nothing of each other, so the description lives here.
 *
 * Whoever makes these promises that following `target`, or the members of a complete type, comes
 * to an end. Only a pointer to a struct or union can lead back to where it started.
 */
#pragma once

#include "base/common.h"

struct buffer;
struct error;
struct native_contents;

enum native_kind {
	NATIVE_VOID,
	NATIVE_INTEGER,
	NATIVE_FLOAT,
	NATIVE_ENUM,
	NATIVE_POINTER, /* also a reference of C++ or Rust */
	NATIVE_ARRAY,
	NATIVE_STRUCT, /* also a class, and a complex number */
	NATIVE_UNION,
	NATIVE_FUNCTION,
	NATIVE_TYPEDEF,
	NATIVE_QUALIFIED, /* its name is the qualifier */
};

/* Also a function's parameter, for which only the name and the type count. */
struct native_member {
	const char *name; /* NULL for an anonymous member or a base class */
	const struct native_type *type;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit-field */
};

/* Its place varies: the offset from the class is stored this far below the class's vtable. */
struct native_virtual_base {
	const struct native_type *type;
	uint32_t vtable_distance;
};

struct native_enumerator {
	const char *name;
	int64_t value;
};

struct native_type {
	enum native_kind kind;
	const char *name; /* with its namespaces, without "struct"; NULL if it has none */
	uint64_t size;    /* ask native_type_size(): this is 0 for arrays and aliases */

	/* What is pointed to, repeated, returned or given another name. */
	const struct native_type *target;

	size_t count; /* of elements, members, parameters or enumerators */
	const struct native_member *members;
	const struct native_enumerator *enumerators;

	size_t virtual_base_count; /* those that the class itself names */
	const struct native_virtual_base *virtual_bases;

	bool is_signed;
	bool is_character;
	bool is_boolean;
	bool is_reference;
	bool is_vector;     /* an array that travels in a vector register */
	bool is_complex;    /* a struct of two floats, to the rest of us */
	bool is_variadic;   /* a function */
	bool is_opaque;     /* a struct or union that is declared and nowhere defined */
	bool is_pinned;     /* a class that cannot be copied bytewise, so calls pass its address */
	uint32_t alignment; /* 0 unless the source asked for one */

	/* Until this is NULL, a struct or union has no size and no members. */
	struct error *(*read_members)(const struct native_type *type);

	/* For native_type_contents(). It may be NULL. */
	const struct native_contents *(*find_contents)(const struct native_type *type);
};

/* What is under the typedefs and qualifiers. */
const struct native_type *native_type_resolve(const struct native_type *type);

/* Reads the members of the type and of all that it holds by value. */
struct error *native_type_complete(const struct native_type *type) MUST_CHECK;

/* NULL unless it is a string, a container or the like: see base/native_contents.h. */
const struct native_contents *native_type_contents(const struct native_type *type);

/* Whether, once resolved, it is a struct or a union. */
bool native_type_is_record(const struct native_type *type);

/* The functions from here on take a type that is complete. */
uint64_t native_type_size(const struct native_type *type);
uint64_t native_type_alignment(const struct native_type *type);

/* A number, pointer or vector within a value. */
struct native_scalar {
	const struct native_type *type; /* resolved */
	uint64_t offset, size;
	bool is_bit_field;
};

/* Lists a small value's scalars. False if there are more than `limit`, or some are unknown. */
bool native_type_flatten(const struct native_type *type, struct native_scalar *scalars,
			 size_t limit, size_t *count);

/* Appends a C declaration of `name`, which may be empty: "const char *name". */
void native_type_declare(const struct native_type *type, const char *name, struct buffer *out);
