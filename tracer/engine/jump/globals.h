/* tracer/engine/jump/globals.h: the global variables, in memory that the targets share with us. */
#pragma once

#include <sys/types.h>

#include "tracer/engine/jump/agent/plan.h"
#include "tracer/engine/jump/agent/shared.h"

struct engines;
struct jump_engine;
struct space;
struct thread;

/* One for the tracer. It is zeroed until a process is given them. */
struct globals {
	struct globals_page *page;
	struct area variables, elements;
	int fd;
	uid_t user; /* of every process that has them */

	bool is_wanted;                /* as the lock says, unless a target has overwritten that */
	uint64_t copied[COPIED_WORDS]; /* as they were before the tracer's firing */
};

/* One for each address space. */
struct globals_mapping {
	uint64_t address; /* of the page; 0 if it has none */
	bool has_elements;
	const char *refusal;
};

/* Maps them in the process, if the script has any and that is yet to be tried. The world is
 * stopped. */
void globals_give(struct jump_engine *engine, struct thread *caller);

/* Tells the agent where they are. */
void globals_publish(const struct jump_engine *engine, struct plan_program *program);

/* Around a firing in the tracer, which has the lock. */
void globals_before_firing(struct engines *engines);
void globals_after_firing(struct engines *engines);

/* The thread is out of the agent for good, or for now. If it held the lock, it does no longer. */
void globals_take_from(const struct thread *thread);

/* For the hook on system calls: no thread is to be in the middle of a firing when its process
 * exits. */
bool globals_watch_syscall(const struct space *space, long number);
void globals_before_syscall(struct thread *thread, long number);

/* A stopped thread that was asleep for the lock will not go back to sleep. */
void globals_cut_sleep_short(struct engines *engines);

void globals_deinit(struct globals *globals);
