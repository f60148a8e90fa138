/*
 * tracer/engine/jump/agent/agent.h: the agent, which hosts the interpreter inside a target.
 *
 * It is freestanding, as dlang/runtime/ is. It runs on a thread of the target, on the stack of
 * that thread's buffer, and the tracer lets no signal handler run in the middle of it.
 */
#pragma once

#include "tracer/engine/jump/agent/plan.h"
#include "tracer/engine/jump/agent/shared.h"

/* fire.c: what a call-out calls. */
void agent_fire(struct shared_thread_buffer *buffer, const struct plan *plan);

/* facts.c */
extern const struct firing_operations agent_firing_operations;

uint64_t agent_operand(struct shared_thread_buffer *buffer, const struct usdt_operand *operand);
uint64_t agent_clock_ns(const struct shared_thread_buffer *buffer, clockid_t clock);

/* syscalls.c: whether the tracer has to hear of the system call that comes next. */
bool agent_syscall_matters(struct shared_thread_buffer *buffer);

/* channel.c */
extern const struct machine_operations agent_machine_operations;

/* Makes a request of the tracer, and waits until it is granted. False if the tracer has died. */
bool agent_ask(struct shared_thread_buffer *buffer, enum request request);

void agent_copy_globals(struct shared_thread_buffer *buffer);
void agent_wait_for_deltas(struct shared_thread_buffer *buffer);

/* The store and the load must not pass each other: the tracer does the same the other way round. */
static inline bool agent_try_deltas(struct shared_thread_buffer *buffer)
{
	__atomic_exchange_n(&buffer->uses_deltas, true, __ATOMIC_SEQ_CST);
	return !__atomic_load_n(&buffer->wants_deltas, __ATOMIC_SEQ_CST);
}

/* Between these two the tracer leaves the thread's deltas alone. */
static inline void agent_claim_deltas(struct shared_thread_buffer *buffer)
{
	if (!agent_try_deltas(buffer))
		agent_wait_for_deltas(buffer);
}

static inline void agent_release_deltas(struct shared_thread_buffer *buffer)
{
	__atomic_store_n(&buffer->uses_deltas, false, __ATOMIC_RELEASE);
}

static inline void agent_give_records(struct shared_thread_buffer *buffer)
{
	__atomic_store_n(&buffer->records_given, buffer->records_written, __ATOMIC_RELEASE);
}
