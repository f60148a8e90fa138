/* tracer/engine/jump/patch.h: a jump over a window of code, and the trampoline that it leads to. */
#pragma once

#include "base/vector.h"
#include "tracer/probe/trigger.h"

struct jump_engine;
struct plan_program;
struct window;

/* What a trampoline has for one instruction of the window, and lastly for the one after it. */
struct stage {
	uint64_t address;                /* the instruction's own */
	uint64_t callout, resume;        /* in the trampoline; they are equal if no site is there */
	VECTOR(struct trigger) triggers; /* one for each step of the plan */
	bool is_call;                    /* its instruction is */
};

struct patch {
	const struct module *module; /* NULL once it is retired */
	struct range covered, trampoline;
	uint64_t island;                 /* see window.c; 0 if there is none */
	uint8_t *with_traps, *with_jump; /* the covered bytes, for applying it */
	VECTOR(struct stage) stages;
	bool is_applied;
	unsigned frequent_bail_outs; /* in a row */
};

/*
 * These two need the world stopped, with no thread in a trampoline. The first makes a trampoline in
 * open code arenas, and gives the reason if it cannot; the second, once they are closed, writes the
 * jumps of all new patches.
 */
const char *patch_create(struct jump_engine *engine, const struct plan_program *program,
			 const struct module *module, const struct window *window);
void patches_apply(struct jump_engine *engine);

/* Puts the traps back. Threads that are in the trampoline find it as it was. */
void patch_retire(struct jump_engine *engine, struct patch *patch);
void patch_retire_while_running(struct jump_engine *engine, struct patch *patch);

/* Retires a patch whose code is no longer mapped, and writes nothing. */
void patch_forget(struct jump_engine *engine, struct patch *patch);

/* Gives a forked child's engine the jumps that the child has in its memory. */
void patches_copy(struct jump_engine *copy, const struct jump_engine *original);

void patches_destroy(struct jump_engine *engine);

/* The patch, not retired, whose window has an address of the program's; or NULL. */
struct patch *patch_covering(const struct jump_engine *engine, uint64_t address);
