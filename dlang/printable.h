/* dlang/printable.h: as much of a type as print() needs to show a value of it. */
#pragma once

#include "base/common.h"

struct native_contents;
struct native_type;

enum printable_kind {
	PRINTABLE_INTEGER,
	PRINTABLE_CHARACTER,
	PRINTABLE_FLOAT,
	PRINTABLE_POINTER,
	PRINTABLE_ENUM,
	PRINTABLE_STRING,
	PRINTABLE_ARRAY,
	PRINTABLE_STRUCT, /* or a union */
};

struct printable_member {
	const char *name; /* NULL if it has none */
	const struct printable *type;
	uint64_t bit_offset;
	uint32_t bit_width; /* 0 unless it is a bit-field */
};

struct printable_enumerator {
	const char *name;
	int64_t value;
};

struct printable {
	enum printable_kind kind;
	const char *name; /* as in a cast: "char [5]", "struct point"; "struct" if anonymous */
	uint64_t size;
	bool is_signed, is_union, points_to_text;

	/* Of a type of the traced program's that is shown as what it holds. */
	const struct native_contents *contents;
	const struct native_type *pointer; /* the type itself, if it is one of its pointers */
	bool leads_to_contents;            /* it has some, or a member or what it points to has */

	size_t count; /* of whichever of these three it has */
	const struct printable *element;
	const struct printable_member *members;
	const struct printable_enumerator *enumerators;
};
