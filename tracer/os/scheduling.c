/*
 * A thread that waits for a CPU is not at a random point in its work: it stands in the call that it
 * slept in, or in the one that woke the thread that preempted it. A sample would charge the wait to
 * that call.
 *
 * Whether it was waiting shows once it has stopped, since it needs a CPU to stop:
 *
 *	it was not scheduled again             it was running, on another CPU than ours
 *	it was preempted as our alarm rang     it was running, and we took its CPU
 *	otherwise                              it was waiting already
 *
 * If the tracer had to wait for a CPU itself, the moment is not random: the thread chose it, by
 * giving up its own CPU.
 */
#include "tracer/os/scheduling.h"

#include <unistd.h>

#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/os/timers.h"

/* A kernel without scheduler statistics has only the CPU time, and every sample then counts. */
static struct scheduler_times read_times(pid_t tid)
{
	AUTO_BUFFER struct buffer line = { 0 };
	struct scheduler_times times = { 0 };
	char *rest;

	if (!procfs_read(tid, "schedstat", &line))
		return (struct scheduler_times){ .cpu_ns = task_cpu_time_ns(tid) };
	times.cpu_ns = strtoull(buffer_text(&line), &rest, 10);
	times.waited_ns = strtoull(rest, &rest, 10);
	times.turns = strtoull(rest, NULL, 10);
	return times;
}

struct scheduling scheduling_read(pid_t tid)
{
	struct scheduling now = { 0 };
	AUTO_BUFFER struct buffer status = { 0 };

	procfs_read(tid, "status", &status);
	now.preemptions = strtoull(procfs_field(buffer_text(&status), "nonvoluntary_ctxt_switches"),
				   NULL, 10);
	now.is_asleep = *procfs_field(buffer_text(&status), "State") == 'S';
	if (now.is_asleep)
		return now;

	now.times = read_times(tid);
	now.tracer_waited_ns = read_times(getpid()).waited_ns;
	now.page_faults = task_stat(tid, STAT_MINOR_FAULTS);

	/* The state is read last, so that it is still true when the caller acts on it. */
	now.is_runnable = task_stat(tid, STAT_STATE) == 'R';
	return now;
}

/*
 * The kernel counts a wait for a CPU when the wait ends. This thread's ended at its stop, which we
 * may see late.
 */
bool scheduling_had_cpu(const struct look *look, const struct scheduling *stop)
{
	uint64_t stopped_ns = clock_now_ns(CLOCK_MONOTONIC) -
			      (stop->tracer_waited_ns - look->seen.tracer_waited_ns);
	uint64_t wait_began_ns = stopped_ns - (stop->times.waited_ns - look->seen.times.waited_ns);

	if (stop->times.turns == look->seen.times.turns)
		return true;
	return look->is_punctual && look->seen.preemptions != look->earlier_preemptions &&
	       wait_began_ns >= look->due_ns;
}
