/*
 * tracer/engine/engine.h: how a site fires. The layers above do not see which engine is at work.
 *
 * There are two. trap/ always works: the thread stops at a trap, and the tracer runs the site's
 * triggers. jump/ replaces hot traps with jumps to an agent inside the target, which runs the same
 * clauses with no stop; whatever it cannot do, it leaves to trap/. Above this interface, no thread
 * is ever seen inside the code of either.
 *
 * The engines_...() calls are defined in jump/engines.c. The engine_...() calls are in engine.c, or
 * in jump/jump.c where traps have no part in them. Two more headers here are for the layers above:
 * syscall_hook.h and resolver_call.h.
 */
#pragma once

#include <signal.h>

#include "base/common.h"

struct engines;
struct module;
struct occurrence;
struct probes;
struct site;
struct space;
struct thread;

/* The sizes of a space, a site and a thread, with all that the engines add to them. */
size_t engine_space_size(void);
size_t engine_site_size(void);
size_t engine_thread_size(void);

/* --- The run --- */

struct engines *engines_create(struct probes *probes);
void engines_destroy(struct engines *engines);

/* Once there is a session, and before BEGIN. */
void engines_begin(struct engines *engines);

/* Between wait events: answers threads that wait for the tracer, and turns traps into jumps. */
void engines_step(struct engines *engines);

/* Takes in the records and deltas of thread buffers. Call it as often as output is flushed. */
void engines_do_chores(struct engines *engines);

/* For struct probe_callbacks. */
void engines_before_firing(struct engines *engines, struct thread *thread);
void engines_after_firing(struct engines *engines);

/* For -x stats, when all processes have been let go. */
void engines_report(struct engines *engines);

/* --- Stops: each is true if the stop was an engine's doing, and has been dealt with --- */

bool engine_take_signal(struct thread *thread, siginfo_t *info);
bool engine_take_interrupt_stop(struct thread *thread);
bool engine_take_syscall_stop(struct thread *thread, uint64_t sp);

/* Whenever a stop has been handled, before the thread goes on. */
void engine_after_stop(struct thread *thread);

/* --- Threads --- */

void engine_observe(const struct occurrence *occurrence);

/* At a newborn's first stop; when it exits; when it has run exec; just before it is detached. */
void engine_start_thread(struct thread *thread);
void engine_end_thread(struct thread *thread);
void engine_after_exec(struct thread *thread);
void engine_before_detach(struct thread *thread);

/* Whether clauses can run in the thread while the tracer sees no stop. */
bool engine_fires_inside(const struct thread *thread);

/* --- Address spaces --- */

/* For struct space_callbacks. */
void engine_init_space(struct engines *engines, struct space *space);
void engine_fork_space(struct space *child, const struct space *original);
void engine_forget_space(struct space *space);
void engine_forget_module(struct space *space, const struct module *module);
void engine_note_site(struct space *space, struct site *site);

/* Before the first trap goes into the thread's space. The thread makes inferior calls. */
void engine_prepare_space(struct thread *thread);

/* After the descriptions have been tried on new modules. */
void engine_note_modules(struct space *space);

/* Takes out every patch and lowers every semaphore. No thread of the space may be running. */
void engine_restore_code(struct space *space);

/* After that: moves held threads out of slots, and has `caller`, if any, unmap our memory. */
void engine_unmap(struct space *space, struct thread *caller);

/* For --explain: whether a site is a jump or will become one. jump/promote.c works it out. */
struct jump_prospect {
	const char *refusal;  /* why the site stays a trap; if NULL, the rest is set */
	struct range covered; /* the code that its jump replaces */
	unsigned hits_to_go;  /* 0 if it is a jump already */
};

struct jump_prospect engine_jump_prospect(struct space *space, struct site *site);
