/* tracer/providers/function.h: making a probe fire at a function's entry, exits or instructions. */
#pragma once

#include "base/common.h"

struct function_shape;
struct hit;
struct module;
struct probe;
struct space;

struct function {
	struct space *space;
	struct module *module;
	const struct function_shape *shape;
};

/* The function at an address as linked. */
struct function function_at(struct space *space, struct module *module, uint64_t linked_address);

/* The caller has checked that survey_refuse_trap() and shape->refusal allow these. */
void function_arm_entry(struct function function, const struct probe *probe);
void function_arm_return(struct function function, const struct probe *probe);
void function_arm_instruction(struct function function, uint64_t linked_address,
			      const struct probe *probe);

/*
 * The compiler can make several bodies of one function: the first, clones such as f.constprop.0,
 * and split parts such as f.part.0. These arm one probe on each body, so that it fires once for
 * each call. A clone or a part takes other arguments than the source declares.
 */
void function_arm_first_entry(struct function body, const struct probe *probe);
void function_arm_clone_entry(struct function clone, const struct probe *probe);
void function_arm_final_return(struct function body, const struct probe *probe);

/*
 * Whether the shape is a split part that its head, the beginning of its function, jumps to or
 * calls.
 */
bool function_has_head(const struct function_shape *shape);

/* Adds the hooks that set hit->from_loop when the function jumps back to its first instruction. */
void function_watch_loops(struct function function);

/* At one of the function's exits: whether the thread is really about to leave it. */
bool function_is_leaving(const struct hit *hit, const struct function_shape *shape);

/* Whether some clause of a return probe reads the result. */
bool function_result_is_read(const struct probe *probe);
