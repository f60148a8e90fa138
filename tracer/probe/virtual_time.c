/*
 * The tracer's own work is never on a thread's CPU clock, but the kernel's work of stopping and
 * resuming the thread is, and that is often more than the code between two probes takes. It cannot
 * be told from the rest, so it is measured once, on a child that does nothing but stop, and that
 * much is taken off for each stop. What remains of a very short interval is mostly noise.
 */
#include "tracer/probe/virtual_time.h"

#include "tracer/os/stop_cost.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/probes.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

void virtual_time_pay_stops(struct thread *thread)
{
	struct stop_costs *costs = &thread_probes(thread)->stop_costs;
	struct stops_paid *paid = &probe_thread(thread)->stops_paid;
	uint64_t traps = probe_thread(thread)->trap_count - paid->trap_count;
	uint64_t stops = thread->status.stop_count - paid->stop_count;

	if (stops == 0)
		return;
	if (!thread->tasks->queue.never_polls)
		*costs = stop_costs_measure();
	thread->tasks->queue.never_polls = true;
	thread_hit_state(thread)->clock.cost_ns +=
		traps * costs->trap_ns + (stops - traps) * costs->other_ns;
	*paid = (struct stops_paid){ thread->status.stop_count, probe_thread(thread)->trap_count,
				     false };
}

uint64_t virtual_time_ns(struct thread *thread)
{
	struct virtual_clock *clock = &thread_hit_state(thread)->clock;
	struct stops_paid *paid = &probe_thread(thread)->stops_paid;

	virtual_time_pay_stops(thread);
	if (paid->was_read)
		return clock->virtual_ns;
	paid->was_read = true;

	/* This waits until the thread is off its CPU, when its CPU time is up to date. */
	thread_registers(thread);
	return virtual_clock_read(clock, task_cpu_time_ns(thread->tid), 0);
}

uint64_t virtual_time_reading_ns(void)
{
	enum { TRIES = 32 };
	static uint64_t least_ns;

	for (int i = least_ns ? TRIES : 0; i < TRIES; i++) {
		uint64_t start_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
		uint64_t length_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;

		least_ns = i == 0 ? length_ns : LESSER(least_ns, length_ns);
	}
	return least_ns;
}
