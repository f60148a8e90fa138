#include "tracer/providers/sample_schedule.h"

#include <stdlib.h>

#include "tracer/os/scheduling.h"

enum { SHORTEST_DELAY_NS = 100 * 1000, WIDEST_JITTER_NS = 800 * 1000 };
enum { FRESH_CHOICE_NS = 2 * NS_PER_MS, PREEMPTOR_PATIENCE_NS = 400 * 1000 };

static void set_poll_alarm(struct sample_schedule *schedule, uint64_t delay_ns)
{
	timers_cancel(schedule->timers, &schedule->poll_alarm);
	schedule->poll_alarm.due_ns = schedule->poll_ns + delay_ns;
	timers_add(schedule->timers, &schedule->poll_alarm);
}

static bool send_preemptor(struct sample_schedule *schedule, struct scheduling_files *thread)
{
	struct scheduling state = { 0 };

	preemptor_release(schedule->preemptor);
	if (!thread || clock_now_ns(CLOCK_MONOTONIC) >= schedule->poll_ns)
		return false;
	scheduling_read_state(thread, &state);
	return preemptor_arm(schedule->preemptor, &state, schedule->poll_ns);
}

/* A preemptor hastens the poll's alarm, which otherwise rings when we have lost patience. */
static void choose(struct sample_schedule *schedule)
{
	bool is_sent = send_preemptor(schedule, schedule->choose(schedule));

	set_poll_alarm(schedule, is_sent ? PREEMPTOR_PATIENCE_NS : 0);
}

/* An earlier choice would often find the thread asleep, or on another CPU. */
static bool is_poll_near(const struct sample_schedule *schedule)
{
	return clock_now_ns(CLOCK_MONOTONIC) >= schedule->choice_alarm.due_ns;
}

void schedule_choose_again(struct sample_schedule *schedule)
{
	if (is_poll_near(schedule))
		choose(schedule);
}

/*
 * The jitter keeps polls from falling into step with a program's own timer. The delay leaves time
 * for the threads' stops, even where there are so many threads that a poll outlasts its period.
 */
static void plan_poll(struct sample_schedule *schedule)
{
	uint64_t earliest_ns = clock_now_ns(CLOCK_MONOTONIC) + SHORTEST_DELAY_NS;
	double jitter_ns =
		erand48(schedule->seed) * (double)LESSER(schedule->period_ns, WIDEST_JITTER_NS);

	schedule->poll_ns = GREATER(schedule->period_start_ns, earliest_ns) + (uint64_t)jitter_ns;
	schedule->choice_alarm.due_ns = schedule->poll_ns - FRESH_CHOICE_NS;
	if (is_poll_near(schedule))
		choose(schedule);
	else
		timers_add(schedule->timers, &schedule->choice_alarm);
}

static void on_choice_due(struct alarm *alarm)
{
	choose(CONTAINER_OF(alarm, struct sample_schedule, choice_alarm));
}

static void on_poll_due(struct alarm *alarm)
{
	struct sample_schedule *schedule = CONTAINER_OF(alarm, struct sample_schedule, poll_alarm);
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	/* The preemptor has hastened this alarm for the poll before, too late. */
	if (now_ns < schedule->poll_ns) {
		set_poll_alarm(schedule, PREEMPTOR_PATIENCE_NS);
		return;
	}

	uint64_t periods = (now_ns - schedule->period_start_ns) / schedule->period_ns + 1;
	timers_cancel(schedule->timers, &schedule->choice_alarm);
	schedule->preemption = preemptor_look(schedule->preemptor);
	schedule->poll(schedule, periods);
	preemptor_release(schedule->preemptor);
	schedule->period_start_ns += periods * schedule->period_ns;
	plan_poll(schedule);
}

void schedule_start(struct sample_schedule *schedule)
{
	schedule->poll_alarm.ring = on_poll_due;
	schedule->choice_alarm.ring = on_choice_due;
	schedule->period_start_ns = clock_now_ns(CLOCK_MONOTONIC) + schedule->period_ns;
	schedule->preemptor = preemptor_create(schedule->timers, &schedule->poll_alarm);
	preemption_shorten_slice();
	plan_poll(schedule);
}

void schedule_stop(struct sample_schedule *schedule)
{
	timers_cancel(schedule->timers, &schedule->poll_alarm);
	timers_cancel(schedule->timers, &schedule->choice_alarm);
	preemptor_destroy(schedule->preemptor);
}
