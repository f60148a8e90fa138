/*
 * tracer/task/watches.h: the bytes that are watched in a VM. Each thread has watchpoints on them
 * whenever it runs, and each access is announced as OCCURRENCE_WATCH.
 */
#pragma once

#include "tracer/task/watchpoints.h"

struct error;
struct thread;
struct vm;

struct watch {
	struct range range;
	enum watch_kind kind;
	const void *owner; /* for the layer that has asked for it */
	bool is_unsigned;

	/* The rest is filled in. */
	uint64_t origin; /* the start of the range as it was asked for, if that has been split */
	bool is_shared;  /* with other processes */
	bool is_known;
	uint64_t value; /* as last seen */
};

struct watches {
	struct watch items[MOST_WATCHPOINTS]; /* each of one word at most */
	size_t count;
	bool have_grown; /* some thread may be running without the new ones */
};

struct watch_hit {
	const struct watch *watch;
	uint64_t old_value, new_value;
	bool is_unseen;    /* by the hardware: the value was found changed at a stop */
	bool is_contended; /* another thread has touched it too, so the new value may be its work */
};

/* Fails, with nothing changed, if the CPU has too few watchpoints. */
struct error *watches_add(struct vm *vm, struct watch watch);

/* Those of this owner that were asked for from this address. */
void watches_remove(struct vm *vm, const void *owner, uint64_t origin);

/* All in memory that has gone. */
void watches_remove_within(struct vm *vm, struct range range);

void watches_fork(struct vm *child, const struct vm *original);

/* Before a stop is handled, and after. */
void watches_before_stop(struct thread *thread);
void watches_after_stop(struct thread *thread);

/* Before the thread goes on. */
void watches_arm(struct thread *thread);
