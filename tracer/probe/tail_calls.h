/* tracer/probe/tail_calls.h: return probes that wait until a tail call has really ended. */
#pragma once

#include <sys/types.h>

#include "tracer/probe/held_table.h"

struct hit;
struct module;
struct probe;
struct space;
struct tail_calls;
struct thread;
struct trigger_kind;

/*
 * At a jump out of a function, `offset` bytes into it: fires the probe when the caller gets its
 * result. False if that cannot be arranged.
 */
bool tail_calls_hold_return(struct hit *hit, const struct probe *probe, uint64_t offset);

/* The same at a call instruction, which has yet to run. */
bool tail_calls_await_call(struct hit *hit, const struct probe *probe, uint64_t return_address);

/* Plants a trap at a return address, which is untrusted. False if none can stand there. */
bool tail_calls_trap_caller(struct space *space, uint64_t address, const struct trigger_kind *kind);

/* For firing.frame at a function's entry or exit. A held return's callee counts as deeper. */
uint64_t tail_calls_frame(struct thread *thread);

/* Gives the agent's table, which is zeroed; or NULL, once no thread can be using the former. */
void tail_calls_share(struct space *space, struct held_table *table);

/* Tells the agent that a return address has its trigger; and, when a module goes, that none has. */
void tail_calls_tell_caller(const struct space *space, uint64_t address, enum caller_use use);
void tail_calls_forget_callers(const struct space *space);

/* Once returns are held: adds the triggers that notice when calls are abandoned. */
void tail_calls_watch_module(struct space *space, struct module *module);

void tail_calls_forget_thread(struct thread *thread);

/* For a forked child. Both do with NULL. */
struct tail_calls *tail_calls_copy(const struct space *space, pid_t child);
void tail_calls_destroy(struct tail_calls *calls);
