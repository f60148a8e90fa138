/*
 * tracer/engine/jump/jump.h: the jump engine, which runs clauses inside the target.
 *
 * Every site starts as a trap. One that qualifies is then overwritten with a jump to a trampoline:
 *
 *	function: jmp ------> call-out --> agent: the interpreter, on the thread's buffer
 *	          ...  <--+   the instructions that the jump displaced
 *	                  +-- jmp back
 *
 * A call-out is the code that saves the registers and calls the agent. It finds the thread's buffer
 * by the anchor, an address that the thread keeps in its GS register.
 *
 * The calls here are for the rest of engine/. internal.h has the map of this folder.
 */
#pragma once

#include <signal.h>

#include "base/common.h"

struct hit;
struct memory_call;
struct site;
struct space;
struct syscall_request;
struct thread;

/* --- Address spaces --- */

/* The tracer has mapped or unmapped memory of its own. */
void jump_note_layout(struct space *space);

/* syscall_hook_duty() may give other answers than before. */
void jump_note_duties(struct space *space);

/* True if the call touches the engine's memory, and so has to wait until that has gone. */
bool jump_make_way(struct space *space, const struct memory_call *call);

/*
 * Turns the jumps in the code that the call touches into traps. The other threads are stopped.
 * After this, as after jump_make_way(), no new jumps are made until jump_unpause().
 */
void jump_pause(struct space *space, const struct memory_call *call);
bool jump_is_paused(const struct space *space);
void jump_unpause(struct space *space);

/* Turns every jump back into traps, and unmaps the agent. No thread of the space may be running. */
void jump_withdraw(struct space *space);

/* --- Threads --- */

/* Around the triggers of a trap, to count and time it. The first returns `start_ns`. */
uint64_t jump_before_trap(struct thread *thread, struct site *site);
void jump_after_trap(struct thread *thread, uint64_t start_ns);

/* A stop that a jump at the site would have saved. */
void jump_count_stop(const struct thread *thread, struct site *site);

/* The thread has looped back to its function's start, where no trap is. That is no new call. */
void jump_after_loop(struct thread *thread);

/* True if the stop was in the engine's code, and has been dealt with. */
bool jump_on_signal(struct thread *thread, siginfo_t *info);
bool jump_on_interrupt_stop(struct thread *thread);
bool jump_on_syscall_stop(struct thread *thread, uint64_t sp);

/* Whenever a stop has been handled. */
void jump_after_stop(struct thread *thread);

/* The engine needs to hear of these system calls beforehand. True if it must see the call end. */
bool jump_watches_syscall(long number);
bool jump_before_syscall(struct hit *hit, const struct syscall_request *request);

void jump_note_signal_mask(struct thread *thread, uint64_t mask);

/* A handler has interrupted the code at `pc`; a handler has returned. */
void jump_note_handler(struct thread *thread, uint64_t pc);
void jump_note_handler_return(struct thread *thread);

/* Jumps fire no probes in a thread that is muted, as it is during an inferior call. */
void jump_mute(struct thread *thread, bool is_muted);
