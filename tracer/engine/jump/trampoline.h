/* tracer/engine/jump/trampoline.h: the code that a jump leads to, and threads that are in it. */
#pragma once

#include "tracer/engine/jump/patch.h"

struct space;
struct thread;

/* Gives the patch its stages and its jump. False if no open code arena has room nearby. */
bool trampoline_write(struct jump_engine *engine, const struct plan_program *program,
		      struct patch *patch, const struct window *window);

/* Gives a forked child's patch the stages of its parent's. */
void trampoline_copy(struct jump_engine *engine, struct patch *patch, const struct patch *original,
		     const struct space *parents);

/* The patch whose trampoline has an address, or NULL. */
struct patch *trampoline_at(const struct jump_engine *engine, uint64_t pc);

/* The last stage that starts at or before an address of the trampoline. */
const struct stage *trampoline_stage_at(const struct patch *patch, uint64_t pc);

/* These two move a thread into a trampoline, if it is on an island, or under a jump. */
void trampoline_enter_from_island(const struct jump_engine *engine, struct thread *thread);
void trampoline_admit(const struct jump_engine *engine, struct thread *thread);

/* Moves a thread back to the program's code, from the start of a call-out or of an instruction. */
void trampoline_dismiss(const struct patch *patch, struct thread *thread);

/* In a guarded space, puts the rescue trap over its nop in code that is yet to be written. */
void trampoline_arm_rescue_trap(struct space *space, uint64_t address, uint8_t *code);
