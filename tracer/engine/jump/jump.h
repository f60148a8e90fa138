/*
 * tracer/engine/jump/jump.h: the jump engine, which runs clauses inside the target.
 *
 * Every site starts as a trap. One that qualifies is then overwritten with a jump to a trampoline:
 *
 *	function: jmp ------> call-out --> resident: the interpreter, on the thread's thread buffer
 *	          ...  <--+   the instructions that the jump displaced
 *	                  +-- jmp back
 *
 * The rest of the tracer tells the engine what happens, through the calls here, and in return never
 * sees a thread inside a trampoline. state.h has the map of this folder.
 */
#pragma once

#include <signal.h>

#include "base/common.h"

struct hit;
struct jumps;
struct memory_call;
struct module;
struct site;
struct space;
struct syscall_request;
struct thread;
struct tracer;

/* --- The run --- */

struct jumps *jumps_create(void);
void jumps_destroy(struct jumps *jumps);

/* Once there is a session, and before BEGIN. */
void jump_begin(struct tracer *tracer);

/* Between events: answers threads that wait, and turns traps into jumps. */
void jump_step(struct tracer *tracer);

/* Takes in what threads have gathered by themselves. Call it as often as output is flushed. */
void jump_do_chores(struct tracer *tracer);

/* Around each firing in the tracer. With no thread, the probe is one of the tracer's own. */
void jump_before_firing(struct tracer *tracer, struct thread *thread);
void jump_after_firing(struct tracer *tracer);

/* For -x stats, when all processes have been let go. */
void jump_report(struct tracer *tracer);

/* --- Address spaces --- */

/* The site is new, or is getting another trigger. Any jump over it becomes traps again. */
void jump_note_site(struct space *space, struct site *site);

/* For --explain. */
struct jump_prospect {
	const char *refusal;  /* why the site stays a trap; if NULL, the rest is set */
	struct range covered; /* the code that its jump replaces */
	unsigned hits_to_go;  /* 0 if it is a jump already */
};

struct jump_prospect jump_prospect_of(struct space *space, struct site *site);

/* After the descriptions have been tried on new modules. */
void jump_note_modules(struct space *space);

/* Whether a jump has replaced the byte at an address, or may have. */
bool jump_covers(const struct space *space, uint64_t address);

/* The tracer has mapped or unmapped memory of its own. */
void jump_note_layout(struct space *space);

/* True if the call touches the engine's memory, and so has to wait until that has gone. */
bool jump_make_way(struct space *space, const struct memory_call *call);

/*
 * Turns the jumps in the code that the call touches into traps. The other threads are held. After
 * this, as after making way, no new jumps are made until jump_unpause().
 */
void jump_pause(struct space *space, const struct memory_call *call);
bool jump_is_paused(const struct space *space);
void jump_unpause(struct space *space);

/* For a module that is no longer mapped. */
void jump_forget_module(struct space *space, const struct module *module);

/* A site of the module whose jump the program has written over, or NULL. */
const struct site *jump_find_lost_site(const struct space *space, const struct module *module);

/* The child's sites have been copied. If it is followed, it keeps the jumps. */
void jump_fork(struct space *child, const struct space *original);

/* Takes out all of the engine but the traps. No thread of the space may be running. */
void jump_withdraw(struct space *space);

void jump_forget_space(struct space *space);

/* --- Threads --- */

/* At a newborn's first stop; when it exits or runs exec; and just before it is detached. */
void jump_start_thread(struct thread *thread);
void jump_end_thread(struct thread *thread);
void jump_before_detach(struct thread *thread);

/* Around the triggers of a trap. The first gives what the second wants. */
uint64_t jump_before_trap(struct thread *thread, struct site *site);
void jump_after_trap(struct thread *thread, uint64_t address, uint64_t start_ns);

/* Each is true if the stop was in the engine's code, and has been dealt with. */
bool jump_on_signal(struct thread *thread, siginfo_t *info);
bool jump_on_interrupt_stop(struct thread *thread);
bool jump_on_syscall_stop(struct thread *thread, uint64_t sp);

/* The engine needs to hear of these system calls beforehand. True if it must see the call end. */
bool jump_watches_syscall(long number);
bool jump_before_syscall(struct hit *hit, const struct syscall_request *request);

void jump_note_signal_mask(struct thread *thread, uint64_t mask);

/* A handler has interrupted the code at `pc`; a handler has returned. */
void jump_note_handler(struct thread *thread, uint64_t pc);
void jump_note_handler_return(struct thread *thread);

/* While the thread is borrowed to call a function, jumps fire no probes in it. */
void jump_mute(struct thread *thread, bool is_muted);
