/*
 * tracer/image/layout.h: where a file's functions and fragments begin and end.
 *
 * A fragment is code that the compiler has moved out of its function, such as f.cold. A frame range
 * is the code that one entry (FDE) of .eh_frame covers.
 */
#pragma once

#include "arch/arch.h"
#include "symbols/object.h"

struct layout {
	struct object *object;
	struct range *branch_sources; /* see layout.c; NULL until first needed */
};

void layout_deinit(struct layout *layout);

struct extent {
	struct range range; /* empty if there is no code there */
	bool is_exclusive;  /* all the code in it is known to be one function's */
};

bool layout_decode(const struct layout *layout, uint64_t address, struct instruction *out);

/* From a function's first instruction on. */
struct extent layout_function(const struct layout *layout, uint64_t entry);

/* The symbol or frame range around an address, or else from there to the next of either. */
struct extent layout_around(const struct layout *layout, uint64_t address);

/* Whether a symbol or a frame range starts there, or a stub of the PLT. */
bool layout_is_callable(const struct layout *layout, uint64_t address);

/* Whether it is the start of a named function or of a stub, so a jump there is a tail call. */
bool layout_is_named_entry(const struct layout *layout, uint64_t address);

/* Whether the compiler split the code at an address off the function whose body is given. */
bool layout_is_fragment_of(struct layout *layout, struct range body, uint64_t address);

/* Whether the code there has no name, and nothing outside `body` is seen to lead to its start. */
bool layout_is_unclaimed(struct layout *layout, struct range body, uint64_t address);

/* Whether the instructions from an address on end with a jump into the middle of `body`. */
bool layout_leads_back(const struct layout *layout, struct range body, uint64_t address);

enum ending { ENDING_NONE, ENDING_UNKNOWN, ENDING_RETURN };

/* Whether the function at an address has a return, or else a jump that may lead to one. */
enum ending layout_ending(const struct layout *layout, uint64_t entry);
