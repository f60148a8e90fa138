/* tracer/os/preemption.h: halts a thread at a point that it has no say in, by taking its CPU. */
#pragma once

#include "base/common.h"

struct alarm;
struct scheduling;
struct scheduling_files;
struct timers;

/*
 * A thread of the tracer's that sleeps on a given CPU, and spins there for a while on waking. The
 * main thread arms it, looks what it has done, interrupts the preempted thread, and releases it.
 */
struct preemptor;

enum waking {
	WAKING_NONE,   /* it was not armed */
	WAKING_PROMPT, /* it had the CPU at once */
	WAKING_LATE,   /* it had to wait for the CPU, or still does */
};

/* How a preemptor woke. */
struct preemption {
	enum waking waking;
	int cpu;               /* that it has taken, or -1 */
	bool holds_cpu;        /* no traced thread can be running there now */
	uint64_t wake_time_ns; /* on the scheduler's clock, or 0 if that is hidden */
};

/* From Linux 6.12 a task with a shorter time slice preempts on waking. It gets no more CPU time. */
void preemption_shorten_slice(void);

/* It hastens the alarm whenever it has taken a CPU. */
struct preemptor *preemptor_create(struct timers *timers, struct alarm *alarm);
void preemptor_destroy(struct preemptor *preemptor);

/* Whether it can be sent to the CPU of a thread in that state. */
bool preemptor_can_reach(const struct preemptor *preemptor, const struct scheduling *state);

/* Has a released preemptor wake on that CPU at a time on the monotonic clock, if it can. */
bool preemptor_arm(struct preemptor *preemptor, const struct scheduling *state, uint64_t due_ns);

/* If it has taken the CPU, it now keeps it until it is released. */
struct preemption preemptor_look(struct preemptor *preemptor);
void preemptor_release(struct preemptor *preemptor);

/* Whether it has taken the CPU, and given it back since no look came in time. */
bool preemptor_has_given_up(const struct preemptor *preemptor);

/*
 * If it wakes while a thread is in a system call that keeps the CPU, the kernel counts the rest of
 * that call as its CPU time, not the thread's. This is the sum of such times.
 */
uint64_t preemptor_borrowed_ns(const struct preemptor *preemptor);

/*
 * Whether the waking took the CPU from this thread, which has not run since.
 * The caller keeps *preemptions for each thread.
 */
bool preemption_caught(const struct preemption *preemption, struct scheduling_files *thread,
		       const struct scheduling *state, uint64_t *preemptions);

/* Whether the thread has run on that CPU after the waking, and before anybody looked. */
bool preemption_escaped(const struct preemption *preemption, struct scheduling_files *thread,
			const struct scheduling *state);
