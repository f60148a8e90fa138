/* tracer/probe/source/wanted.h: a variable that a clause reads, and where its value is. */
#pragma once

#include "arch/convention.h"
#include "tracer/probe/source/source.h"

struct debug_location;
struct debug_variable;
struct object;
struct space;
struct thread;

enum wanted_kind { WANTED_PARAMETER, WANTED_LOCAL, WANTED_GLOBAL, WANTED_RESULT, WANTED_OFFSET };

/* One of these says where a variable is. With none of them, its value is not to be had. */
struct variable_location {
	const struct debug_variable *per_thread;
	const struct debug_location *location;
	struct placement placement;
};

/* A probe may have many sites, and a local has another location at each. */
struct wanted_variable {
	enum wanted_kind kind;
	const struct probe *probe;
	struct image *image;
	const struct native_type *type;
	const char *name;
	size_t index;     /* of a parameter or a result */
	uint64_t address; /* of a global, as linked; 0 if it has a location instead */
	struct variable_location location; /* of a constant or thread-local global */
	struct map locations;              /* of a variable in a function, by site */
	struct map copies;                 /* of a global, by the index of an executable's image */
};

/* For argN, which no clause has declared. The same parameter gives the same variable. */
struct wanted_variable *wanted_raw_parameter(struct source_info *source, struct image *image,
					     const struct native_member *parameter, size_t index);

/* `body` is NULL for whichever function holds the address. */
struct error *location_of_variable(struct source_info *source, const struct wanted_variable *wanted,
				   struct debug_function *body, uint64_t address,
				   struct variable_location *out) MUST_CHECK;

struct error *location_of_result(struct source_info *source, const struct wanted_variable *wanted,
				 struct variable_location *out) MUST_CHECK;

/* Whether the code under the function's own name may take other parameters than it declares. */
bool location_may_be_reshaped(struct object *object, struct debug_function *function);

/* Where the calling convention would have a parameter, were the function called as declared. */
struct error *location_of_parameter(const struct debug_function *function,
				    const struct native_type *signature, size_t index,
				    struct placement *out) MUST_CHECK;

/* go_locations.c: the same for Go, at a function's entry and exits. Either may not be known. */
struct error *location_of_go_parameter(struct object *object, struct debug_function *function,
				       size_t index, struct placement *out) MUST_CHECK;
struct error *location_of_go_result(struct object *object, struct debug_function *function,
				    size_t index, struct placement *out) MUST_CHECK;

/*
 * Whether `pc` is in the callee. After a tail call, the caller's arguments were for another
 * function.
 */
bool call_has_reached(struct thread *thread, const struct module *caller,
		      const struct debug_function *callee, uint64_t pc);

/*
 * rust_locations.c: for a complete type. False, with nothing changed, if they have no rule for it.
 */
bool location_of_rust_argument(struct convention *convention, const struct native_type *type,
			       struct placement *out);
bool location_of_rust_result(const struct native_type *type, struct placement *out);

/* Of a global: the module that defines it, or NULL; and its address, if it has a fixed one. */
const struct module *wanted_module(const struct space *space, const struct wanted_variable *wanted);
uint64_t wanted_global_address(const struct space *space, const struct module *module,
			       struct wanted_variable *wanted);

/* As firing_operations.locate. */
enum variable_state wanted_locate(const struct hit *hit, struct wanted_variable *wanted,
				  void *bytes, uint64_t *address);
