/* symbols/dwarf/location.h: where a variable's value is when a thread stands at one address. */
#pragma once

#include "symbols/dwarf/info.h"

struct debug_function;
struct debug_location;
struct debug_variable;

enum { WIDEST_REGISTER = 16 };

/* The stopped thread. Registers go by their DWARF numbers. */
struct machine_view {
	bool (*read_register)(void *context, unsigned number, uint8_t bytes[WIDEST_REGISTER]);
	bool (*read_memory)(void *context, uint64_t address, void *bytes, size_t size);
	void *context;
	uint64_t bias; /* of the object */

	/* What a register held when the function was called, if that can be known. May be NULL. */
	bool (*recall_register)(void *context, unsigned number, uint64_t *value);
};

enum whereabouts {
	VALUE_IN_MEMORY, /* at the address given */
	VALUE_COPIED,    /* it has no address, and was put together in the buffer */
	VALUE_OPTIMISED_OUT,
	VALUE_UNREADABLE, /* the way to it leads through the bad address given */
};

/*
 * Does the part of the work that is the same at every stop. `function` is the body that the
 * variable belongs to, or NULL for a global.
 */
struct error *debug_location_prepare(struct debug_info *info, const struct debug_variable *variable,
				     struct debug_function *function, uint64_t address,
				     const struct debug_location **out) MUST_CHECK;

/* What the debug information records of one argument of one call. */
struct passed_value {
	struct debug_function *callee; /* NULL if it records nothing */
	const struct debug_location *location;
};

const struct passed_value *debug_passed_value(struct debug_info *info, uint64_t return_address,
					      unsigned register_number);

/* `caller` has the registers as they will be when the call returns. */
bool passed_value_find(const struct passed_value *passed, const struct machine_view *caller,
		       uint64_t *value);

/* Whether it may be in the function's own frame, which the prologue has yet to make. */
bool debug_location_is_in_frame(const struct debug_location *location);

/*
 * Whether it is among the arguments on the stack, by a rule that holds from the function's start.
 */
bool debug_location_is_in_callers_frame(const struct debug_location *location);

/* False unless the compiler knew the value. The buffer has the size of the variable's type. */
bool debug_location_constant(const struct debug_location *location, void *buffer);

/* False unless the whole value is in one register. */
bool debug_location_register(const struct debug_location *location, unsigned *number);

/* False unless the value is in memory, at a fixed distance from what one register holds. */
bool debug_location_offset(const struct debug_location *location, unsigned *number,
			   uint64_t *offset);

/*
 * The buffer has the size of the variable's type. If it is NULL, only a value in memory is found.
 */
enum whereabouts debug_location_find(const struct debug_location *location,
				     const struct machine_view *machine, void *buffer,
				     uint64_t *address);
