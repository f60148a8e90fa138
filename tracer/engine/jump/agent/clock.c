/*
 * The time, inside a target.
 *
 * Where the kernel's clock is the CPU's cycle counter, scaled, translated code reads the counter
 * itself, at less than half the cost. It does not know the kernel's scale, which NTP keeps
 * changing. So it holds a lease: one true reading, from which it may extrapolate for some 50 us.
 *
 *	timestamp = start.ns + (counter - start.ticks) * lease_rate
 *
 * A reading of the clock is paired with the middle of two of the counter, which is right to a few
 * nanoseconds. Each thread measures the rate for itself, and gets leases only while the last two
 * intervals agree. That rules out one in which the machine slept, or the clock changed its pace.
 */
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tracer/engine/jump/agent/agent.h"

enum {
	SECOND_NS = 1000 * 1000 * 1000,
	LEASE_TICKS = 1 << 17,
	SHORTEST_INTERVAL_NS = 1000 * 1000,
	LONGEST_READING_TICKS = 1 << 9, /* one that takes more has been disturbed */
	RATE_TOLERANCE = 1 << 13,       /* two rates agree to within one part in so many */
};

/* PR_SET_TSC takes the jumps out, but a thread may have used it before the tracer came. */
static bool has_forbidden_counter(struct agent_clock *clock)
{
	if (clock->counter == COUNTER_UNTRIED) {
		int mode = PR_TSC_ENABLE;

		jump_system_call(SYS_prctl, PR_GET_TSC, (uintptr_t)&mode, 0, 0, 0);
		clock->counter = mode == PR_TSC_ENABLE ? COUNTER_ALLOWED : COUNTER_FORBIDDEN;
	}
	return clock->counter != COUNTER_ALLOWED;
}

/* The vDSO reads the counter too. */
static bool may_use_vdso(struct shared_thread_buffer *buffer)
{
	return buffer->program->clock_gettime && !has_forbidden_counter(&buffer->clock);
}

uint64_t agent_clock_ns(struct shared_thread_buffer *buffer, clockid_t clock)
{
	struct timespec now = { 0 };

	if (may_use_vdso(buffer))
		buffer->program->clock_gettime(clock, &now);
	else
		jump_system_call(SYS_clock_gettime, clock, (uintptr_t)&now, 0, 0, 0);
	return (uint64_t)now.tv_sec * SECOND_NS + now.tv_nsec;
}

static uint64_t give(struct agent_clock *clock, uint64_t ns)
{
	clock->now_ns = GREATER(clock->now_ns, ns);
	return clock->now_ns;
}

uint64_t agent_timestamp(struct shared_thread_buffer *buffer)
{
	return give(&buffer->clock, agent_clock_ns(buffer, CLOCK_MONOTONIC));
}

/*
 * Sets the start of a lease by the quicker of two tries. False if both were slow. A long delay is
 * taken to have come before the clock was read, so it makes timestamps lag and not run ahead.
 */
static bool find_start(struct shared_thread_buffer *buffer)
{
	struct agent_clock *clock = &buffer->clock;
	uint64_t before = jump_read_counter(), ticks = LONGEST_READING_TICKS;

	for (int i = 0; i < 2; i++) {
		uint64_t ns = agent_timestamp(buffer), after = jump_read_counter();

		if (after - before < ticks) {
			ticks = after - before;
			if (!clock->quickest_ticks || ticks < clock->quickest_ticks)
				clock->quickest_ticks = ticks;
			clock->start.ns = ns;
			clock->start.ticks = after - LESSER(ticks / 2, clock->quickest_ticks);
		}
		before = after;
	}
	return ticks < LONGEST_READING_TICKS;
}

static void measure_rate(struct agent_clock *clock)
{
	uint64_t ticks = clock->start.ticks - clock->mark.ticks;
	uint64_t ns = clock->start.ns - clock->mark.ns;
	uint64_t rate =
		!ticks || ns >> (64 - CLOCK_RATE_BITS) ? 0 : (ns << CLOCK_RATE_BITS) / ticks;
	bool agrees = magnitude_of((int64_t)(rate - clock->last_rate)) < rate / RATE_TOLERANCE;

	clock->lease_rate = agrees ? rate : 0;
	clock->last_rate = rate;
	clock->mark = clock->start;
}

uint64_t agent_renew_clock(struct machine *machine)
{
	struct shared_thread_buffer *buffer =
		CONTAINER_OF(machine, struct shared_thread_buffer, machine);
	struct agent_clock *clock = &buffer->clock;
	bool ends_interval = agent_timestamp(buffer) - clock->mark.ns >= SHORTEST_INTERVAL_NS;

	clock->lease_ticks = 0;
	if (!(clock->lease_rate || ends_interval) || !may_use_vdso(buffer))
		return clock->now_ns;
	if (find_start(buffer)) {
		if (ends_interval)
			measure_rate(clock);
		clock->lease_ticks = clock->lease_rate ? LEASE_TICKS : 0;
	} else if (!clock->lease_rate) {
		/* The counter may always be this slow, so the next try waits for an interval. */
		clock->mark.ns = clock->now_ns;
	}
	return clock->now_ns;
}

uint64_t agent_quick_timestamp(struct shared_thread_buffer *buffer)
{
	struct agent_clock *clock = &buffer->clock;

	if (!buffer->program->clock_follows_counter)
		return agent_timestamp(buffer);

	uint64_t ticks = clock->lease_ticks ? jump_glance_at_counter() - clock->start.ticks : 0;
	return ticks < clock->lease_ticks
		       ? give(clock,
			      clock->start.ns + (ticks * clock->lease_rate >> CLOCK_RATE_BITS))
		       : agent_renew_clock(&buffer->machine);
}
