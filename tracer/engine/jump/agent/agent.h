/*
 * tracer/engine/jump/agent/agent.h: the agent, which hosts the interpreter inside a target.
 *
 * It is freestanding, as dlang/runtime/ is. It runs on a thread of the target, on the stack of
 * that thread's buffer, and the tracer lets no signal handler run in the middle of it.
 */
#pragma once

#include <linux/futex.h>

#include "dlang/runtime/bytes.h"
#include "tracer/engine/jump/agent/plan.h"
#include "tracer/engine/jump/agent/shared.h"

/* fire.c: what a call-out calls. */
void agent_fire(struct shared_thread_buffer *buffer, const struct plan *plan);

/* False to bail out, here and in the other steps below. */
bool agent_fire_probe(struct shared_thread_buffer *buffer, const struct plan_step *step,
		      uint64_t frame);

/* calls.c */
bool agent_find_frame(const struct shared_thread_buffer *buffer, const struct plan_step *step,
		      uint64_t *frame);
bool agent_hold_return(struct shared_thread_buffer *buffer, const struct plan_step *step);
bool agent_fire_held_returns(struct shared_thread_buffer *buffer, const struct plan_step *step);
bool agent_drop_held_returns(struct shared_thread_buffer *buffer, const struct plan_step *step);
bool agent_begin_under(struct shared_thread_buffer *buffer, const struct plan_step *step);
void agent_end_under(struct shared_thread_buffer *buffer, const struct plan_step *step);

enum admission { ADMITTED, OUTSIDE, TOO_DEEP, ONLY_TRACER_KNOWS };

/* As narrow_admits(). The frame is 0 unless the probe is at a call's entry or return. */
enum admission agent_admit(struct shared_thread_buffer *buffer, uint64_t call_frame);

/* variables.c: one of the firing's operations. */
enum variable_state agent_locate(struct firing *firing, uint32_t id, void *bytes,
				 uint64_t *address);

/* facts.c */
extern const struct firing_operations agent_firing_operations;

/* Slower than a load, but it neither waits for a userfaultfd nor makes a stack grow. */
size_t agent_read_by_kernel(uint64_t address, void *bytes, size_t size);

/* For a struct memory_access whose context is the firing. */
bool agent_read_all(void *context, uint64_t address, void *bytes, size_t size);

uint64_t agent_operand(struct shared_thread_buffer *buffer, const struct usdt_operand *operand);

/* clock.c. The last two give a timestamp, and never one less than the thread's last. */
uint64_t agent_clock_ns(struct shared_thread_buffer *buffer, clockid_t clock);
uint64_t agent_timestamp(struct shared_thread_buffer *buffer);
uint64_t agent_renew_clock(struct machine *machine);

/* The same from the counter, as translated code has it. */
uint64_t agent_quick_timestamp(struct shared_thread_buffer *buffer);

/* stacks.c: two of the firing's operations, and the facts that take a walk of the stack. */
size_t agent_stack(struct firing *firing, uint64_t id, uint64_t *symbol_ids, size_t limit);
uint64_t agent_symbol_id(struct firing *firing, uint64_t address, enum symbol_precision precision);
uint64_t fact_ucaller(struct shared_thread_buffer *buffer, uint64_t subject);
uint64_t fact_ustackdepth(struct shared_thread_buffer *buffer, uint64_t subject);
uint64_t fact_ustack_id(struct shared_thread_buffer *buffer, uint64_t subject);
uint64_t fact_jstack_id(struct shared_thread_buffer *buffer, uint64_t subject);

/* locks.c */
void agent_note_lock(struct shared_thread_buffer *buffer, const struct plan_step *step);

/* syscalls.c */
bool agent_before_syscall(struct shared_thread_buffer *buffer, const struct plan_step *step);
bool agent_after_syscall(struct shared_thread_buffer *buffer, const struct plan_step *step);

/* call_log.c: for the call that is being followed. */
bool agent_log_call(struct shared_thread_buffer *buffer, const struct plan_call *plan,
		    bool is_return);

/* globals.c: around a firing. The first is false if the tracer has to do it. */
bool agent_take_globals(struct shared_thread_buffer *buffer, struct plan_needs needs);
void agent_release_globals(struct shared_thread_buffer *buffer);

/* channel.c */
extern const struct machine_operations agent_machine_operations;

/* Makes a request of the tracer, and waits until it is granted. False if the tracer has died. */
bool agent_ask(struct shared_thread_buffer *buffer, enum request request);

/* The same in the middle of a clause. The tracer may take the thread's deltas meanwhile. */
bool agent_ask_in_clause(struct shared_thread_buffer *buffer, enum request request);

/* Waits for room in the ring; writes into that; and lets the tracer see what has been written. */
bool agent_make_room(struct shared_thread_buffer *buffer, size_t size);
void agent_write_ring(struct shared_thread_buffer *buffer, const void *bytes, size_t size);
void agent_give_records(struct shared_thread_buffer *buffer);

void agent_wait_for_deltas(struct shared_thread_buffer *buffer);

/* It has none once the tracer has died, or has given up the thread. */
static inline bool agent_has_tracer(const struct shared_thread_buffer *buffer)
{
	return READ_ONCE(buffer->anchor.liveness) & FUTEX_TID_MASK;
}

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
