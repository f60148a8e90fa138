/*
 * base/native_contents.h: where a value such as a std::string or a Rust enum has what it holds.
 *
 * The debug information gives the members of such a type, but only its library knows what they
 * mean. symbols/ recognises the type, and dlang/ shows the value by this description. Every offset
 * here leaves room within the value for what is found there. No type need be complete.
 */
#pragma once

#include "base/native_type.h"

enum contents_kind {
	CONTENTS_TEXT, /* its elements are units of UTF-8, UTF-16 or UTF-32 */
	CONTENTS_ELEMENTS,
	CONTENTS_BITS,    /* std::vector<bool> */
	CONTENTS_POINTEE, /* one element or none: a smart pointer */
	CONTENTS_VARIANT, /* one of several, by a tag, and within the value itself */
};

/* How the number of elements is told. */
enum contents_extent {
	EXTENT_COUNT,
	EXTENT_END,     /* by a pointer past the last */
	EXTENT_BIT_END, /* by a pointer to the last word, and how many of its bits are used */
	EXTENT_NUL,

	/* libc++'s strings have a count, or else are short and stand in the value itself. */
	EXTENT_COUNT_OR_SHORT,
};

struct native_variant {
	const char *name; /* NULL if the payload is shown alone */
	bool is_default;  /* it has every tag that no other has */
	uint64_t tag;
	const struct native_type *payload; /* may be NULL */
	uint64_t offset;
};

struct native_contents {
	enum contents_kind kind;

	const struct native_type *element;
	uint64_t pointer_offset;
	uint64_t header_size; /* from where the pointer points to the first element */
	enum contents_extent extent;
	uint64_t extent_offset;

	uint64_t tag_offset, tag_size; /* no tag has size 0, and none more than 8 */
	size_t variant_count;
	const struct native_variant *variants;
};
