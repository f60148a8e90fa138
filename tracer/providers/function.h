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
 * For a probe that is armed on each clone and split part of a function, so that it fires once for
 * each call. A clone, and a part too, takes other arguments than the source declares.
 */
void function_arm_first_entry(struct function body, const struct probe *probe);
void function_arm_clone_entry(struct function clone, const struct probe *probe);
void function_arm_final_return(struct function body, const struct probe *probe);

/* Whether it is a split part that the rest of its function jumps to or calls. */
bool function_has_head(const struct function_shape *shape);

/* Makes hit->from_loop tell the truth at the function's first instruction. */
void function_watch_loops(struct function function);

/* At one of the function's exits: whether the thread is really about to leave it. */
bool function_is_leaving(const struct hit *hit, const struct function_shape *shape);

/* Whether some clause of a return probe reads the result. */
bool function_result_is_read(const struct probe *probe);
