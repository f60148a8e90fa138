/* tracer/os/timers.h: alarms for an event loop that sleeps in a system call. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>

#include "base/clock.h"
#include "base/vector.h"

struct error;

/* It interrupts waits, so its handler has no SA_RESTART. That calls timers_on_signal(). */
#define TIMERS_SIGNAL SIGRTMAX

/* The owner of an alarm embeds it in a structure of its own. */
struct alarm {
	void (*ring)(struct alarm *alarm);
	uint64_t due_ns;    /* on the monotonic clock */
	uint64_t period_ns; /* 0 rings once */
	bool catches_up;    /* rings for each period that passed while the tracer was busy */
	_Atomic bool is_hastened;
};

struct timers {
	timer_t kernel_timer;
	uint64_t kernel_timer_due_ns;
	VECTOR(struct alarm *) alarms;
	pthread_t loop_thread;
	_Atomic bool has_hastened_alarms, had_signal, was_woken;
	sigjmp_buf *volatile way_out; /* of timers_call_until() */
};

struct error *timers_init(struct timers *timers);
void timers_deinit(struct timers *timers);

/* The alarm must last until it has rung for the last time or is cancelled. */
void timers_add(struct timers *timers, struct alarm *alarm);
void timers_cancel(struct timers *timers, const struct alarm *alarm);

/* For any thread: makes an alarm due now. */
void timers_hasten(struct timers *timers, struct alarm *alarm);

/* Rings the alarms that are due, and sees to it that the next one interrupts a wait. */
void timers_ring(struct timers *timers);

/* For a wait in which no alarms ring: interrupts it from this time on, or if 0 no longer. */
void timers_interrupt_from(struct timers *timers, uint64_t due_ns);

/*
 * For a system call that the kernel restarts after any signal. False if the signal came first: the
 * function has then been left at any instruction, and may or may not have made its call.
 */
bool timers_call_until(struct timers *timers, uint64_t due_ns, void (*call)(void *context),
		       void *context);

/* It does not return to a timers_call_until(). */
void timers_on_signal(struct timers *timers);

/* Whether the signal has come since the last call or timers_ring(). If so, do not begin to wait. */
bool timers_take_signal(struct timers *timers);

/* Interrupts the present or the next wait. A signal handler may call it. */
void timers_wake(struct timers *timers);

/* Whether that has been called since last time. A loop that polls feels no interrupt. */
bool timers_take_wake(struct timers *timers);
