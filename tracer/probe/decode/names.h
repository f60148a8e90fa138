/*
 * tracer/probe/decode/names.h: the names of flags and constants.
 *
 * mk/constant-names makes the tables from the system's headers, as the *.names files beside this
 * one direct. Those have #include lines, and then sets such as this, whose further lines begin with
 * a tab:
 *
 *	open_flags int O_: &O_ACCMODE O_RDONLY O_WRONLY O_RDWR & O_CREAT O_EXCL
 *
 * The set has a name, a type in D, and a prefix to show for a value that has no name (or `-` to
 * show it in decimal). The other words are read in order:
 *
 *	NAME	a constant, if the headers have it; `*` is a wildcard
 *	!NAME	is left out of what follows
 *	=	the names that follow each stand for a whole value
 *	&MASK	they stand for values of this field
 *	&	they are flags, as they are at first
 *
 * Of names that share a bit, the first that fits is shown.
 */
#pragma once

#include "base/common.h"

struct buffer;

struct name {
	const char *text;
	uint64_t value, mask;
};

struct names {
	const char *name, *type, *prefix;
	const struct name *members;
};

/* A zeroed row ends these, and each list of members. */
extern const struct names kernel_names[], libc_names[];

#define WHOLE_VALUE UINT64_MAX
#define NAME_BITS(constant) (sizeof(constant) > 4 ? (uint64_t)(constant) : (uint32_t)(constant))
#define NAME(constant, mask)                                                                       \
	{                                                                                          \
#constant, NAME_BITS(constant), NAME_BITS(mask)                                    \
	}

static inline bool names_are_flags(const struct names *names)
{
	return names->members->mask != WHOLE_VALUE;
}

/* The first name that fits, or NULL. */
const char *names_find(const struct names *names, uint64_t value);

/* Appends O_WRONLY|O_CREAT or the like, with any bits that have no name in hexadecimal. */
void names_append(const struct names *names, uint64_t value, struct buffer *out);
