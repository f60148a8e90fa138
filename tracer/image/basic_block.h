/* tracer/image/basic_block.h: a run of instructions that control can enter only at the first. */
#pragma once

#include "arch/arch.h"

struct address_list;
struct arrivals;
struct outline;

enum { BASIC_BLOCK_REACH = 12 /* instructions on either side */ };

struct basic_block {
	struct instruction instructions[2 * BASIC_BLOCK_REACH + 1];
	size_t count;     /* 0 if not even the one asked about can be decoded */
	size_t middle;    /* the index of that one */
	size_t padding;   /* bytes after the last that never run */
	bool is_doubtful; /* it is cut short because the function's branches are not all known */
};

/* Finds the longest block around an address in the outline's function. */
void basic_block_find(struct outline *outline, const struct arrivals *arrivals, uint64_t address,
		      struct basic_block *out);

/*
 * Adds the islands after the instructions in a range. An island is padding that never runs and has
 * room for a jump, so that a site with room only for a short jump can go by way of it.
 */
void basic_block_find_islands(struct outline *outline, const struct arrivals *arrivals,
			      struct range near, struct address_list *out);
