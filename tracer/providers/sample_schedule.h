/* tracer/providers/sample_schedule.h: when a sampler polls, and with a preemptor on which CPU. */
#pragma once

#include "tracer/os/preemption.h"
#include "tracer/os/timers.h"

/* A sampler embeds it, and fills in the first four members. */
struct sample_schedule {
	struct timers *timers;
	uint64_t period_ns;

	/* Gives the thread to preempt at the next poll, or NULL. */
	struct scheduling_files *(*choose)(struct sample_schedule *schedule);
	void (*poll)(struct sample_schedule *schedule, uint64_t periods);

	struct preemptor *preemptor;
	struct preemption preemption; /* at the latest poll */

	uint64_t period_start_ns; /* of the first period that has had no poll */
	uint64_t poll_ns;
	struct alarm poll_alarm;   /* rings then, or once the preemptor has taken its CPU */
	struct alarm choice_alarm; /* a little earlier */
	unsigned short seed[3];
};

void schedule_start(struct sample_schedule *schedule);
void schedule_stop(struct sample_schedule *schedule);

/* Asks again for the thread to preempt, if the time for that has come. */
void schedule_choose_again(struct sample_schedule *schedule);
