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

static uint64_t cost_since_reading_ns(const struct thread *thread)
{
	struct stop_costs *costs = &thread_probes(thread)->stop_costs;
	uint64_t traps =
		probe_thread(thread)->trap_count - probe_thread(thread)->virtual_clock.trap_count;
	uint64_t stops = thread->status.stop_count - probe_thread(thread)->virtual_clock.stop_count;

	if (!thread->tasks->queue.never_polls)
		*costs = stop_costs_measure();
	thread->tasks->queue.never_polls = true;
	return traps * costs->trap_ns + (stops - traps) * costs->other_ns;
}

uint64_t virtual_time_ns(struct thread *thread)
{
	struct virtual_clock *clock = &probe_thread(thread)->virtual_clock;

	if (clock->virtual_ns && clock->stop_count == thread->status.stop_count)
		return clock->virtual_ns;

	/* This waits until the thread is off its CPU, when its CPU time is up to date. */
	thread_registers(thread);

	uint64_t cpu_ns = task_cpu_time_ns(thread->tid);
	uint64_t unchanged_ns = clock->cpu_ns + cost_since_reading_ns(thread);
	*clock = (struct virtual_clock){
		.virtual_ns =
			clock->virtual_ns + (cpu_ns > unchanged_ns ? cpu_ns - unchanged_ns : 1),
		.cpu_ns = GREATER(cpu_ns, clock->cpu_ns),
		.stop_count = thread->status.stop_count,
		.trap_count = probe_thread(thread)->trap_count,
	};
	return clock->virtual_ns;
}
