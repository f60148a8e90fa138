/*
 * tracer/jump/resident/resident.h: the resident, which hosts the interpreter inside a target.
 *
 * It is freestanding, as dlang/runtime/ is. It runs on a thread of the target, on the stack of
 * that thread's slab, and the tracer lets no signal handler run in the middle of it.
 */
#pragma once

#include "tracer/jump/resident/plan.h"
#include "tracer/jump/resident/shared.h"

/* fire.c: what a call-out calls. */
void resident_fire(struct shared_slab *slab, const struct plan *plan);

/* facts.c */
extern const struct firing_operations resident_firing_operations;

uint64_t resident_operand(struct shared_slab *slab, const struct usdt_operand *operand);
uint64_t resident_clock_ns(const struct shared_slab *slab, clockid_t clock);

/* syscalls.c: whether the tracer has to hear of the system call that comes next. */
bool resident_syscall_matters(struct shared_slab *slab);

/* channel.c */
extern const struct machine_operations resident_machine_operations;

/* Waits until the tracer has done it. False if it has died instead. */
bool resident_ask(struct shared_slab *slab, enum request request);

void resident_copy_globals(struct shared_slab *slab);
void resident_wait_for_deltas(struct shared_slab *slab);

/* The store and the load must not pass each other: the tracer does the same the other way round. */
static inline bool resident_try_deltas(struct shared_slab *slab)
{
	__atomic_exchange_n(&slab->uses_deltas, true, __ATOMIC_SEQ_CST);
	return !__atomic_load_n(&slab->wants_deltas, __ATOMIC_SEQ_CST);
}

/* Between these two the tracer leaves the thread's deltas alone. */
static inline void resident_claim_deltas(struct shared_slab *slab)
{
	if (!resident_try_deltas(slab))
		resident_wait_for_deltas(slab);
}

static inline void resident_release_deltas(struct shared_slab *slab)
{
	__atomic_store_n(&slab->uses_deltas, false, __ATOMIC_RELEASE);
}

static inline void resident_give_records(struct shared_slab *slab)
{
	__atomic_store_n(&slab->records_given, slab->records_written, __ATOMIC_RELEASE);
}
