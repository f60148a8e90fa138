/* dlang/output/print.h: a value shown by its type, member by member. */
#pragma once

#include "dlang/output/output.h"

/* As print() has it: a line for each item, cut at printsize. */
void print_append(const struct output *output, const struct value *value);

/* On one line, without the names of types. */
void print_append_brief(const struct output *output, const struct value *value);

struct native_type;

/* The process in which a probe is firing. */
struct live_target {
	size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
	const struct printable *(*describe)(void *context,
					    const struct native_type *type); /* or NULL */
	void *context;

	/* Set if the very text that %s is to show cannot be read. */
	bool has_failed;
	uint64_t bad_address;
};

/* For a field that has a rendering: appends the text for its bytes and all that they lead to. */
void print_render(const struct output *output, const struct field *field, const char *bytes,
		  struct live_target *target);
