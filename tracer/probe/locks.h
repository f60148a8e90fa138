/*
 * tracer/probe/locks.h: what a thread is doing with pthread locks, and which events that makes.
 *
 * This is the meaning of the plockstat probes, for both the tracer and the agent, and so it is
 * freestanding. A thread may meet traps and jumps in any mixture during one call.
 *
 * A hit is first noted, which changes the state and says which events are due. Their probes then
 * fire, which changes nothing, so the tracer can take over from the agent at any of them.
 */
#pragma once

#include "base/common.h"

struct firing;

#define LOCK_PROVIDER "plockstat"

enum lock_type { LOCK_MUTEX, LOCK_RWLOCK };

/* Those of one hit fire in this order. */
enum lock_event {
	LOCK_RELEASE,
	LOCK_BLOCK,
	LOCK_BLOCKED,
	LOCK_ACQUIRE,
	LOCK_FAILURE,
	LOCK_SPIN,
	LOCK_SPUN,
};

enum lock_effect {
	LOCK_TAKES = 1,
	LOCK_TAKES_TO_WRITE = LOCK_TAKES | 2,
	LOCK_GIVES = 4,
	LOCK_WAITS = LOCK_GIVES | LOCK_TAKES,
};

/* What a trigger does. The comments name the words that a note needs. */
enum lock_action {
	LOCK_UNCONCERNED,
	LOCK_NOTE_CALL,   /* the first two arguments */
	LOCK_NOTE_FUTEX,  /* a system call's number and first two arguments */
	LOCK_NOTE_RETURN, /* the result */
	LOCK_FIRE,
};

enum { LOCK_NOTE_WORDS = 3, MOST_LOCK_OPERATIONS = 8 };

struct lock_step {
	uint8_t action;
	uint8_t type;   /* of a call, or of a probe */
	uint8_t effect; /* of a call */
	uint8_t event;  /* of a probe */
};

/* A call of a lock function. */
struct lock_operation {
	uint64_t lock;
	uint64_t frame; /* the stack pointer at its entry, and so at its return */
	uint8_t type, effect;
	uint8_t writes, has_blocked, owes_release;
};

/* One thread's. The target can write to it, so any bytes must do no more than give wrong events. */
struct locks {
	int32_t tid; /* as glibc records an owner: in the thread's own PID namespace */

	/* The calls that have yet to return. There are several if a signal handler takes a lock. */
	struct lock_operation operations[MOST_LOCK_OPERATIONS];
	uint32_t count;

	/* What the latest note has found. */
	uint32_t due;     /* a bit for each event */
	uint32_t subject; /* the index of the operation that they are about */
	int32_t error;
};

/* A thread at a site. Its memory is read through the firing. */
struct lock_hit {
	struct firing *firing;
	uint64_t sp;
	uint64_t words[LOCK_NOTE_WORDS];
};

/* A note of a futex call can be made twice, to no further effect. */
void locks_note(struct locks *locks, struct lock_step step, const struct lock_hit *hit);

/* For a step that fires: whether its event has just happened, and its argN. */
bool locks_event_is_due(const struct locks *locks, struct lock_step step);
uint64_t locks_argument(const struct locks *locks, struct lock_step step, struct firing *firing,
			uint64_t index);
