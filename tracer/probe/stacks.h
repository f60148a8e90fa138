/* tracer/probe/stacks.h: a thread's stack as symbol IDs, and the stacks that ustackid() keeps. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct module;
struct process;
struct thread;

/* Zeroed, it is empty and ready. */
struct stacks {
	VECTOR(struct kept_frame) frames;
	struct map by_content;
};

void stacks_deinit(struct stacks *stacks);

/* Reads the tables for which the first stack, if any, would keep its thread waiting. */
void stacks_prepare_module(const struct process *process, const struct module *module);

/*
 * These store at most `limit` symbol IDs, innermost first, and return how many. The kinds are
 * STACK_NATIVE and its kin, of dlang/runtime/firing.h.
 */
size_t stacks_take(struct thread *thread, uint64_t kind, uint64_t *symbol_ids, size_t limit);
size_t stacks_recall(const struct stacks *stacks, uint64_t id, uint64_t *symbol_ids, size_t limit);

/* The same number for the same stack, all through the run. 0 is the empty stack. */
uint64_t stacks_keep(struct thread *thread, uint64_t kind, size_t limit);
