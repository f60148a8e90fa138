/*
 * dlang/runtime/dstring.h: D's strings. The work on one is in proportion to its length, not
 * strsize.
 *
 * A function that fails has made the machine fault, and gives false or 0.
 */
#pragma once

#include "dlang/runtime/memory.h"

/* The characters of a string, until its area is next enlarged. NULL faults. */
bool string_text(struct machine *machine, uint64_t address, struct text *out);

int string_compare(struct machine *machine, uint64_t a, uint64_t b);

/* Variables and members hold their strings in place, where NULL needs a pattern of its own. */
void string_store(struct machine *machine, uint64_t destination, size_t size, uint64_t source);
uint64_t string_load(struct machine *machine, uint64_t address);

/* A new string among the clause's temporaries. What does not fit is cut, and that is counted. */
struct draft {
	char *bytes;
	size_t length, capacity;
	bool is_cut;
};

/* It may move the temporaries, so begin before calling string_text(). One draft at a time. */
bool draft_begin(struct machine *machine, struct draft *draft);
void draft_append(struct draft *draft, struct text text);
void draft_append_char(struct draft *draft, char c);
void draft_append_number(struct draft *draft, uint64_t number, unsigned base);

/* Appends the text at an address in D or in the firing process, up to `limit` characters. */
bool draft_append_from(struct machine *machine, struct draft *draft, uint64_t address,
		       uint64_t limit);

/* Gives the string's address. */
uint64_t draft_finish(struct machine *machine, struct draft *draft);

/* New strings. */
uint64_t string_from_address(struct machine *machine, uint64_t address, uint64_t limit);
uint64_t string_from_name(struct machine *machine, const char *name);
uint64_t string_from_fact(struct machine *machine, enum text_fact fact, uint64_t subject);
uint64_t string_from_contents(struct machine *machine, const struct field *field, uint64_t address);
