/*
 * tracer/os/task_clock.h: samples that the kernel takes of a thread, one for each period of
 * its CPU time. They wait in a ring buffer of the tracer's, and the thread sees nothing of them.
 */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct task_clock;

/* Its pointers last until the next call on the clock. */
struct clock_sample {
	uint64_t periods; /* more than 1 if the ring was full for those before it */
	bool in_kernel;
	const uint64_t *registers; /* see arch/sample.h */
	const uint8_t *stack;      /* from the stack pointer upward */
	size_t stack_size;
};

/* How many clocks may be open at once. */
size_t task_clock_allowance(void);

/* Opens a clock with perf_event_open(). NULL if the system refuses. */
struct task_clock *task_clock_open(pid_t tid, uint64_t period_ns);
void task_clock_close(struct task_clock *clock);

/*
 * Makes samples begin after this part of a period, above 0. The clock is new, its thread stopped.
 */
void task_clock_set_phase(struct task_clock *clock, pid_t tid, uint64_t phase_ns);

/* Whether it has yet to take a sample. */
bool task_clock_is_unused(const struct task_clock *clock);

/* Whether it may not sample the kernel: see task_clock_claim_hidden(). */
bool task_clock_hides_kernel(const struct task_clock *clock);

/* Takes the oldest sample out of the ring. False if there is none left. */
bool task_clock_next(struct task_clock *clock, struct clock_sample *out);

/*
 * Without privilege, a period that ends while the thread is in the kernel gives no sample. The
 * caller has to find out where those were spent, and gets up to `most` of them to account for.
 */
uint64_t task_clock_claim_hidden(struct task_clock *clock, uint64_t most);
