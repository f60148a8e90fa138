/* tracer/engine/jump/stack_misses.h: what the agent could not find in the stack table. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct engines;
struct jump_engine;
struct thread_buffer;

/* A site that would be cheaper as a trap, and a thread that has hit it. */
struct stack_misses {
	pid_t tid; /* 0 if there is none */
	uint64_t costly_site;
};

/* Answers the question of a thread that waits in the agent. It need not be stopped. */
void stack_misses_answer(struct thread_buffer *buffer);

/* Turns that site into a trap, which cannot be done while an answer is being given. */
void stack_misses_step(struct engines *engines);

/* Takes back what the agent has been told, as far as new modules make it untrue. */
void stack_misses_note_modules(struct jump_engine *engine);
