/*
 * symbols/go/table.h: the table of functions that every Go program carries, known as .gopclntab.
 *
 * The runtime needs it to walk stacks, so stripping leaves it. Go 1.16 and later are read.
 * Addresses are as linked, and all results live as long as the object.
 */
#pragma once

#include "symbols/cursor.h"

struct go_table;

/* The newest release whose runtime we know. A release is the N of Go 1.N. */
enum { GO_NEWEST_RELEASE = 26 };

/* NULL unless the file holds Go code. */
const struct go_table *object_go_table(struct object *object);

unsigned go_release(const struct go_table *table);

struct go_function {
	const struct go_table *table;
	const char *name;
	uint64_t entry;
	uint32_t arguments_size; /* on the stack, with the room for those that come in registers */
	bool sets_sp;            /* to a value of its own; known from Go 1.17 on */

	/* For go_run_begin() and the functions after it. */
	uint32_t frame_sizes, files, lines, inlined_calls;
	uint32_t first_file;
	uint64_t inline_tree; /* 0 if there is none */
	bool has_argument_map;
};

/* They are numbered by address. Both are false for C functions that the linker has listed. */
size_t go_function_count(const struct go_table *table);
bool go_function_read(const struct go_table *table, size_t index, struct go_function *out);

/* `table` may be NULL. */
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out);

/* Where its code ends, without the padding. */
uint64_t go_function_end(const struct go_function *function);

/* A function's frame size, file, line and inlined call are each given for runs of instructions. */
struct go_run {
	struct range range;
	int32_t value;
	struct cursor rest;
	unsigned instruction_size;
};

/* Stands before the first run of one of the four members of a function that are named above. */
struct go_run go_run_begin(const struct go_function *function, uint32_t member);
bool go_run_next(struct go_run *run);

/* Moves on to the run that holds the address, and gives its value; -1 if there is none. */
int32_t go_run_seek(struct go_run *run, uint64_t address);
int32_t go_value_at(const struct go_function *function, uint32_t member, uint64_t address);

/* NULL if there is none such. */
const char *go_file_name(const struct go_function *function, int32_t file);

struct go_inlined_call {
	const char *name;
	uint64_t call_site; /* an instruction that has the position of the call */
};

bool go_inlined_call(const struct go_function *function, int32_t index,
		     struct go_inlined_call *out);
