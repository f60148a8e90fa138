/*
 * dlang/compile/type.h: the types of D, which are C's under LP64 and a few more.
 *
 * A typedef is a copy of its type under another name, so nothing has to be resolved before use.
 * The copies of a struct, union or enum share its body, which may be filled in later.
 */
#pragma once

#include "base/arena.h"

struct native_type;
struct suggestions;

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_FUNCTION,
	TYPE_STRING,
	TYPE_ASSOCIATIVE, /* only in a declaration: int a[string] */
	TYPE_SYMBOLIC,    /* a stack or a symbol, which can be printed or be a key */
	TYPE_DYNAMIC,     /* a translation or an aggregation, which is no value as a whole */
};

struct member {
	const char *name; /* NULL for padding and for an anonymous struct or union */
	const struct type *type;
	uint64_t bit_offset;
	uint32_t bit_width; /* 0 unless it is a bit-field */
};

struct enumerator {
	const char *name;
	int64_t value;
};

struct type_body {
	bool is_complete;
	uint64_t size;
	uint32_t alignment, depth;
	bool is_signed; /* of an enum */
	size_t count;   /* of whichever of these it has */
	const struct member *members;
	const struct enumerator *enumerators;

	/* For a type of the traced program's: see import.h and check/foreign.c. */
	const char
		*foreign_name; /* the script has mentioned this tag or name, and not defined it */
	const char *absence;   /* why the program has no such type either */
	const struct native_type *native;
	const char *native_name;
};

/* Of a function, an associative array or an inline. */
struct parameter {
	const char *name; /* may be NULL */
	const struct type *type;
};

struct parameter_list {
	const struct parameter *items;
	size_t count;
};

struct type {
	enum type_kind kind;
	const char *name; /* NULL if it is spelt from its target */
	uint64_t size;    /* these three give way to a body: use the functions below */
	uint32_t alignment;
	bool is_signed;
	bool is_boolean;
	bool is_untagged;     /* a struct, union or enum that is defined on the spot */
	bool holds_string;    /* an array of the traced program's that print() is to show as text */
	bool is_foreign_name; /* it stands in for the traced program's type until that is found */
	uint32_t depth;       /* of its derivation */
	const struct type *target; /* what it points to, holds or returns */
	uint64_t length;           /* of an array; 0 if unknown */
	struct parameter_list parameters;
	struct type_body *body;
	const struct native_type *native; /* of a pointer of the traced program's */
};

extern const struct type type_void, type_bool, type_char, type_signed_char, type_unsigned_char,
	type_short, type_unsigned_short, type_int, type_unsigned_int, type_long, type_unsigned_long,
	type_long_long, type_unsigned_long_long, type_int128, type_float, type_double,
	type_long_double, type_va_list, type_string, type_stack, type_symbol, type_translation,
	type_aggregation;

const struct type *type_integer(uint64_t size, bool is_signed);
struct type *type_copy(struct arena *arena, const struct type *type);
struct type *type_derive(struct arena *arena, enum type_kind kind, const struct type *target);
const struct type *type_pointer_to(struct arena *arena, const struct type *target);
const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t length);

/* An incomplete struct, union or enum. The tag may be NULL. */
struct type *type_create_tagged(struct arena *arena, enum type_kind kind, const char *tag);

/* The type as it lies in a struct or an array, where a string needs a size. */
const struct type *type_in_memory(struct arena *arena, const struct type *type, uint64_t strsize);

uint64_t type_size(const struct type *type);
uint32_t type_alignment(const struct type *type);
uint32_t type_depth(const struct type *type);
bool type_is_signed(const struct type *type);
bool type_is_complete(const struct type *type);

bool type_is_integer(const struct type *type); /* enums too */
bool type_is_scalar(const struct type *type);  /* an integer or a pointer */
bool type_is_record(const struct type *type);  /* a struct or a union */
bool type_is_text(const struct type *type); /* a string, or characters by pointer or in an array */

/* Whether a register holds the address of such a value and not the value. */
bool type_is_held_by_address(const struct type *type);

/* Whether they are the same but for the names of typedefs. */
bool type_equal(const struct type *a, const struct type *b);

/* The value as a register holds it for an integer type: cut to size, then extended. */
uint64_t type_narrow(const struct type *type, uint64_t value);

/* Looks into anonymous members too; the offset counts from the start of `record`. */
bool type_find_member(const struct type *record, const char *name, struct member *out);
void type_each_member(const struct type *record, void (*visit)(void *context, const char *name),
		      void *context);
void type_suggest_members(const struct type *record, struct suggestions *suggestions);

/* As in a cast. */
const char *type_name(struct arena *arena, const struct type *type);
