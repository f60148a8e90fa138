/*
 * The event loop blocks in wait(), and the signal of a kernel timer interrupts it. A signal that
 * comes earlier leaves a flag. One in the instant between the test of that and the wait would be
 * missed, so once due the timer repeats until it is set again.
 */
#include "tracer/os/timers.h"

#include <stdatomic.h>

#include "base/error.h"

enum { REPEAT_NS = 2 * NS_PER_MS };

struct error *timers_init(struct timers *timers)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMERS_SIGNAL };

	*timers = (struct timers){ .loop_thread = pthread_self() };
	if (timer_create(CLOCK_MONOTONIC, &event, &timers->kernel_timer) < 0)
		return error_from_errno("cannot create a timer (see ulimit -i)");
	return NULL;
}

void timers_deinit(struct timers *timers)
{
	timer_delete(timers->kernel_timer);
	vector_deinit(&timers->alarms);
}

/* A time of 0 turns the timer off. */
static void set_kernel_timer(const struct timers *timers, uint64_t due_ns)
{
	struct itimerspec setting = {
		.it_value = { (time_t)(due_ns / NS_PER_SECOND), (long)(due_ns % NS_PER_SECOND) },
		.it_interval = { 0, REPEAT_NS },
	};

	timer_settime(timers->kernel_timer, TIMER_ABSTIME, &setting, NULL);
}

void timers_interrupt_from(struct timers *timers, uint64_t due_ns)
{
	if (timers->kernel_timer_due_ns != due_ns)
		set_kernel_timer(timers, due_ns);
	timers->kernel_timer_due_ns = due_ns;
}

bool timers_call_until(struct timers *timers, uint64_t due_ns, void (*call)(void *context),
		       void *context)
{
	uint64_t former_due_ns = timers->kernel_timer_due_ns;
	volatile bool has_returned = false;
	sigjmp_buf way_out;

	timers_interrupt_from(timers, due_ns);
	if (sigsetjmp(way_out, true) == 0) {
		timers->way_out = &way_out;
		call(context);
		has_returned = true;
	}
	timers->way_out = NULL;
	timers_interrupt_from(timers, former_due_ns);
	return has_returned;
}

void timers_on_signal(struct timers *timers)
{
	sigjmp_buf *way_out = timers->way_out;

	timers->had_signal = true;
	timers->way_out = NULL;
	if (way_out)
		siglongjmp(*way_out, 1);
}

bool timers_take_signal(struct timers *timers)
{
	return atomic_exchange(&timers->had_signal, false);
}

void timers_wake(struct timers *timers)
{
	timers->was_woken = true;
	set_kernel_timer(timers, 1);
}

bool timers_take_wake(struct timers *timers)
{
	return atomic_exchange(&timers->was_woken, false);
}

/* The list is kept in order, the earliest first. */
void timers_add(struct timers *timers, struct alarm *alarm)
{
	size_t index = timers->alarms.count;

	while (index > 0 && timers->alarms.items[index - 1]->due_ns > alarm->due_ns)
		index--;
	vector_insert(&timers->alarms, index, alarm);
}

void timers_cancel(struct timers *timers, const struct alarm *alarm)
{
	vector_remove_value(&timers->alarms, alarm);
}

void timers_hasten(struct timers *timers, struct alarm *alarm)
{
	alarm->is_hastened = true;
	timers->has_hastened_alarms = true;
	pthread_kill(timers->loop_thread, TIMERS_SIGNAL);
}

/* Each moves towards the front, past alarms that have been looked at. */
static void bring_forward_hastened(struct timers *timers, uint64_t now_ns)
{
	for (size_t i = 0; i < timers->alarms.count; i++) {
		struct alarm *alarm = timers->alarms.items[i];

		if (atomic_exchange(&alarm->is_hastened, false) && alarm->due_ns > now_ns) {
			vector_remove(&timers->alarms, i);
			alarm->due_ns = now_ns;
			timers_add(timers, alarm);
		}
	}
}

static void ring_earliest(struct timers *timers, uint64_t now_ns)
{
	struct alarm *alarm = timers->alarms.items[0];

	vector_remove(&timers->alarms, 0);
	if (alarm->period_ns) {
		uint64_t missed = (now_ns - alarm->due_ns) / alarm->period_ns;

		alarm->due_ns += alarm->period_ns * (alarm->catches_up ? 1 : missed + 1);
		timers_add(timers, alarm);
	}
	alarm->ring(alarm);
}

static uint64_t earliest_due_ns(const struct timers *timers)
{
	return timers->alarms.count ? timers->alarms.items[0]->due_ns : 0;
}

void timers_ring(struct timers *timers)
{
	timers->had_signal = false;

	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (atomic_exchange(&timers->has_hastened_alarms, false))
		bring_forward_hastened(timers, now_ns);

	/* A bounded round, so that alarms that are always behind cannot starve the threads. */
	for (size_t left = timers->alarms.count; left > 0; left--)
		if (timers->alarms.count && earliest_due_ns(timers) <= now_ns)
			ring_earliest(timers, now_ns);
	timers_interrupt_from(timers, earliest_due_ns(timers));
}
