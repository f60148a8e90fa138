/*
 * Once each period the sampler reads every thread's state from /proc, which is called a look, and
 * interrupts those that are runnable. A sleeping thread is left asleep, unless -x wallclock asks
 * for it too. Clauses fire only in a stopped thread, for samples of two kinds:
 *
 * Those of the thread's task clock (perf_event_open) are exact however late we are, since the
 * kernel saved the registers and the stack at the time. They fire first thing at the thread's next
 * stop, so they keep their order with its other probes.
 *
 * The look is itself a sample, if the thread had a CPU at that moment. That serves for what no
 * clock shows: time in the kernel, and all the time of a thread that has no clock.
 */
#include "tracer/providers/sampler.h"

#include <inttypes.h>

#include "arch/sample.h"
#include "base/notice.h"
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/os/scheduling.h"
#include "tracer/os/task_clock.h"
#include "tracer/os/task_stat.h"
#include "tracer/os/timers.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum {
	JITTER_NS = 60 * 1000,
	FADING_NS = 1000,
	MOST_PERIODS_AHEAD = 4,
	MOST_PERIODS_AT_ONCE = 8,
	MISSES_WORTH_A_NOTICE = 100
};

/* What one sampler knows of one thread. */
struct subject {
	pid_t tid;
	struct task_clock *clock; /* or NULL */
	struct look look;         /* the latest */
	bool is_interrupted;      /* for that look, and has yet to stop */
	struct scheduling stop;   /* at the last such stop */
	uint64_t looks;           /* since that stop */
	uint64_t setbacks;        /* stops in a row that restarted a call that was at work */
	uint64_t sampled_ns;      /* how much of its CPU time the looks so far stand for */
};

struct sampler {
	struct alarm alarm;
	struct probes *probes;
	const struct probe *probe;
	size_t *spare_clocks;
	uint64_t phase_ns;          /* of the clock of the last thread that was born */
	struct map subjects;        /* by thread ID */
	uint64_t shortest_delay_ns; /* from the alarm's due time to its ringing */

	uint64_t samples;
	uint64_t missed_ns; /* CPU time of threads without a clock for which no look has stood */

	/* How far sampling has ever got, which explains a profile that stays empty. */
	enum progress { NO_LOOK, NO_THREAD, NO_RUNNABLE_THREAD, NO_SAMPLE, SAMPLED } progress;
};

static void note_progress(struct sampler *sampler, enum progress progress)
{
	sampler->progress = GREATER(sampler->progress, progress);
}

/* --- Subjects --- */

static struct subject *subject_of(struct sampler *sampler, const struct thread *thread)
{
	struct subject *subject = map_get(&sampler->subjects, thread->tid);

	if (!subject) {
		subject = xcalloc(1, sizeof *subject);
		subject->tid = thread->tid;
		subject->sampled_ns = task_cpu_time_ns(thread->tid);
		map_put(&sampler->subjects, thread->tid, subject);
	}
	return subject;
}

static void close_clock(struct sampler *sampler, struct subject *subject)
{
	if (!subject->clock)
		return;
	subject->sampled_ns = task_cpu_time_ns(subject->tid);
	task_clock_close(subject->clock);
	subject->clock = NULL;
	++*sampler->spare_clocks;
}

/*
 * A clock's samples fire later than they were taken. If the agent runs clauses inside the thread,
 * its self-> variables have changed by then without a stop, and would not fit the sample.
 */
static bool can_use_clock(const struct thread *thread)
{
	return !engine_fires_inside(thread);
}

/* There are few clocks, and a pool of idle threads must not keep them from those that work. */
static void reclaim_idle_clock(struct sampler *sampler)
{
	MAP_EACH(entry, &sampler->subjects) {
		struct subject *subject = entry->value;

		if (subject->clock && subject->look.due_ns && !subject->look.seen.is_runnable &&
		    task_clock_is_unused(subject->clock)) {
			close_clock(sampler, subject);
			return;
		}
	}
}

/* True if the thread gets a clock now. */
static bool offer_clock(struct sampler *sampler, struct subject *subject,
			const struct thread *thread)
{
	if (subject->clock || !can_use_clock(thread))
		return false;
	if (*sampler->spare_clocks == 0)
		reclaim_idle_clock(sampler);
	if (*sampler->spare_clocks == 0)
		return false;
	subject->clock = task_clock_open(thread->tid, sampler->alarm.period_ns);
	*sampler->spare_clocks -= subject->clock != NULL;
	return subject->clock != NULL;
}

/* Steps of the golden ratio spread any number of phases evenly over the period. */
static uint64_t next_phase_ns(struct sampler *sampler)
{
	uint64_t span_ns = sampler->alarm.period_ns - 1;

	sampler->phase_ns =
		(sampler->phase_ns + (uint64_t)(0.6180339887 * (double)span_ns)) % span_ns;
	return sampler->phase_ns + 1;
}

/* A new thread or program may be gone before a look sees it at work, so it gets a clock at once. */
static void on_birth(struct sampler *sampler, const struct thread *thread)
{
	struct subject *subject = subject_of(sampler, thread);

	if (!sampler->probes->options->wallclock && offer_clock(sampler, subject, thread))
		task_clock_set_phase(subject->clock, thread->tid, next_phase_ns(sampler));
}

static uint64_t missed_ns_of(const struct subject *subject)
{
	return subject->clock ? 0
			      : GREATER(task_cpu_time_ns(subject->tid), subject->sampled_ns) -
					subject->sampled_ns;
}

static void forget(struct sampler *sampler, pid_t tid)
{
	struct subject *subject = map_get(&sampler->subjects, tid);

	if (!subject)
		return;
	sampler->missed_ns += missed_ns_of(subject);
	close_clock(sampler, subject);
	map_remove(&sampler->subjects, tid);
	free(subject);
}

/* Providers are not told when a thread is detached, so we look for those that are gone. */
static void forget_released_threads(struct sampler *sampler)
{
	AUTO_VECTOR VECTOR(pid_t) released = { 0 };

	MAP_EACH(entry, &sampler->subjects)
		if (!map_get(&sampler->probes->tasks->threads, entry->key))
			vector_push(&released, (pid_t)entry->key);
	VECTOR_EACH(tid, &released)
		forget(sampler, *tid);
}

/* --- Firing --- */

/*
 * arg0 should be the kernel's pc, which is hidden from us, so the user-space pc stands in for it.
 */
static void fire(struct sampler *sampler, struct thread *thread, bool in_kernel, uint64_t count)
{
	struct hit hit;

	hit_init(&hit, sampler->probes, thread);
	hit.values[1] = slots_true_pc(&thread->process->vm->slots, thread_position(thread).pc);
	hit.values[0] = in_kernel ? hit.values[1] : 0;
	for (; count > 0; count--) {
		note_progress(sampler, SAMPLED);
		sampler->samples++;
		hit_fire(&hit, sampler->probe);
	}
}

/* For as long as the clauses run, the thread has the registers and the stack that it had then. */
static void fire_clock_samples(struct sampler *sampler, struct thread *thread)
{
	struct subject *subject = map_get(&sampler->subjects, thread->tid);
	struct clock_sample sample;

	if (!subject)
		return;
	if (!can_use_clock(thread))
		close_clock(sampler, subject);
	while (subject->clock && task_clock_next(subject->clock, &sample) &&
	       thread_registers(thread)) {
		struct registers present = thread->registers;

		registers_take_sample(&thread->registers, sample.registers);
		thread->saved_stack = (struct saved_stack){ registers_sp(&thread->registers),
							    sample.stack, sample.stack_size };
		fire(sampler, thread, sample.in_kernel, sample.periods);
		thread->saved_stack = (struct saved_stack){ 0 };
		thread->registers = present;
	}
}

/*
 * A look that finds the thread on a CPU is worth one period. A busy tracer misses looks while the
 * thread runs on, and the next ones make up for the CPU time that is still unaccounted for: several
 * of them after a long gap, lest one chance pc stand for it all. Chance may put the looks ahead of
 * the thread's CPU time, but not far.
 */
static uint64_t periods_of_look(const struct sampler *sampler, struct subject *subject)
{
	uint64_t period_ns = sampler->alarm.period_ns;
	uint64_t owed_ns =
		GREATER(subject->stop.times.cpu_ns, subject->sampled_ns) - subject->sampled_ns;
	uint64_t owed = GREATER(owed_ns / period_ns, 1);
	uint64_t periods = LESSER(owed, MOST_PERIODS_AT_ONCE + owed / 4);

	if (subject->sampled_ns > subject->stop.times.cpu_ns + MOST_PERIODS_AHEAD * period_ns)
		return 0;
	subject->sampled_ns += periods * period_ns;
	return periods;
}

static void fire_look(struct sampler *sampler, struct subject *subject, struct thread *thread)
{
	if (!scheduling_had_cpu(&subject->look, &subject->stop))
		return;

	uint64_t periods = periods_of_look(sampler, subject);
	bool in_call = syscall_just_ran(&thread->registers, &thread->code);
	bool in_fault = registers_show_fault(&thread->registers) ||
			subject->stop.page_faults != subject->look.seen.page_faults;

	/*
	 * The clock knows how many periods were spent in the kernel. Claiming up to twice what the
	 * look is worth lets the count catch up.
	 */
	if (subject->clock)
		periods = in_call || in_fault ? task_clock_claim_hidden(subject->clock, 2 * periods)
					      : 0;
	fire(sampler, thread, in_call, periods);
}

static bool is_set_back(const struct subject *subject, struct thread *thread)
{
	struct syscall_request request;

	return !subject->look.seen.is_asleep &&
	       syscall_interruption(&thread->registers, &thread->code, &request) ==
		       SYSCALL_WILL_RESTART;
}

static void on_interrupt_stop(struct sampler *sampler, struct thread *thread)
{
	struct subject *subject = map_get(&sampler->subjects, thread->tid);

	if (!subject || !subject->is_interrupted || !thread_registers(thread))
		return;
	subject->stop = scheduling_read(thread->tid);
	subject->setbacks = is_set_back(subject, thread) ? subject->setbacks + 1 : 0;
	if (sampler->probes->options->wallclock) {
		fire(sampler, thread, syscall_just_ran(&thread->registers, &thread->code),
		     subject->looks);
	} else {
		fire_look(sampler, subject, thread);
		offer_clock(sampler, subject, thread);
	}
	subject->is_interrupted = false;
	subject->looks = 0;
}

/* --- Looking --- */

static void look_at(struct sampler *sampler, struct thread *thread, struct look look)
{
	struct subject *subject = subject_of(sampler, thread);
	bool wallclock = sampler->probes->options->wallclock;

	note_progress(sampler, NO_RUNNABLE_THREAD);
	subject->looks++;
	if (subject->is_interrupted || (!wallclock && !thread_is_running(thread)))
		return;
	look.earlier_preemptions =
		GREATER(subject->look.seen.preemptions, subject->stop.preemptions);
	look.seen = scheduling_read(thread->tid);
	subject->look = look;
	if (!wallclock && !look.seen.is_runnable)
		return;
	note_progress(sampler, NO_SAMPLE);

	/* A call such as clone() starts over after a stop, so it gets more time at each attempt. */
	if (!look.seen.is_asleep && subject->looks < subject->setbacks)
		return;

	/*
	 * On a busy machine, a thread that is stopped again before its next turn on a CPU would
	 * never make progress.
	 */
	subject->is_interrupted =
		look.seen.times.turns == 0 || look.seen.times.turns != subject->stop.times.turns;
	if (subject->is_interrupted)
		restart_ask_for_stop(thread);
}

/*
 * How long the tracer takes to wake up differs between machines, so a look is compared with the
 * shortest delay so far. That record fades, because a tracer that happened to be awake sets one
 * that no waking can match.
 */
static struct look begin_look(struct sampler *sampler)
{
	uint64_t due_ns = sampler->alarm.due_ns - sampler->alarm.period_ns;
	uint64_t delay_ns = clock_now_ns(CLOCK_MONOTONIC) - due_ns;
	uint64_t faded_ns =
		sampler->shortest_delay_ns + sampler->shortest_delay_ns / 64 + FADING_NS;

	sampler->shortest_delay_ns = LESSER(faded_ns, delay_ns);
	return (struct look){ .due_ns = due_ns,
			      .is_punctual =
				      delay_ns <= 2 * sampler->shortest_delay_ns + JITTER_NS };
}

static void look_at_threads(struct alarm *alarm)
{
	struct sampler *sampler = CONTAINER_OF(alarm, struct sampler, alarm);
	struct look look = begin_look(sampler);

	note_progress(sampler, NO_THREAD);
	forget_released_threads(sampler);
	VECTOR_EACH(process, &sampler->probes->tasks->processes) {
		if (!process_is_traced(*process) || (*process)->state != PROCESS_RUNNING)
			continue;
		VECTOR_EACH(thread, &(*process)->threads)
			if (!thread_is_exiting(*thread) && !(*thread)->status.is_group_stopped)
				look_at(sampler, *thread, look);
	}
}

static void explain_if_empty(const struct sampler *sampler)
{
	static const char *const reasons[] = {
		[NO_LOOK] = "the run was shorter than its period; try a higher rate",
		[NO_THREAD] = "no traced process was running",
		[NO_RUNNABLE_THREAD] = ("it follows CPU time, and the threads were asleep; "
					"-x wallclock samples sleeping threads too"),
		[NO_SAMPLE] =
			"the threads had too little CPU time; try a higher rate, or -x wallclock",
	};

	if (sampler->progress != SAMPLED)
		notice(sampler->probes->notices, "%s took no samples: %s",
		       sampler->probe->name.name, reasons[sampler->progress]);
}

/*
 * Looks miss a short-lived thread, and one that is stopped at a probe whenever the tracer has the
 * CPU.
 */
static void report_missed_time(const struct sampler *sampler)
{
	uint64_t missed_ns = sampler->missed_ns;

	MAP_EACH(entry, &sampler->subjects)
		missed_ns += missed_ns_of(entry->value);

	uint64_t missed = missed_ns / sampler->alarm.period_ns;
	if (!sampler->probes->options->wallclock &&
	    missed > sampler->samples / 2 + MISSES_WORTH_A_NOTICE)
		notice(sampler->probes->notices,
		       "%s missed about %" PRIu64 "%% of the CPU time, in threads without a "
		       "clock from perf_event_open; try a lower rate, or no other probes",
		       sampler->probe->name.name, 100 * missed / (missed + sampler->samples));
}

void sampler_observe(struct sampler *sampler, const struct occurrence *occurrence)
{
	struct thread *thread = occurrence->thread;

	switch (occurrence->kind) {
	case OCCURRENCE_STOP:
		/* After an exec, the thread's pending samples are of code that is gone. */
		if (thread->status.stop.kind == STOP_EXEC)
			forget(sampler, thread->tid);
		fire_clock_samples(sampler, thread);
		break;
	case OCCURRENCE_START:
	case OCCURRENCE_EXEC:
		on_birth(sampler, thread);
		break;
	case OCCURRENCE_INTERRUPT_STOP:
		on_interrupt_stop(sampler, thread);
		break;
	case OCCURRENCE_THREAD_EXIT:
		fire_clock_samples(sampler, thread);
		forget(sampler, thread->tid);
		break;
	case OCCURRENCE_RUN_ENDS:
		explain_if_empty(sampler);
		report_missed_time(sampler);
		break;
	default:
		break;
	}
}

struct sampler *sampler_create(struct probes *probes, const struct probe *probe, uint64_t period_ns,
			       size_t *spare_clocks)
{
	struct sampler *sampler = xmalloc(sizeof *sampler);

	*sampler = (struct sampler){
		.alarm = { .ring = look_at_threads,
			   .due_ns = clock_now_ns(CLOCK_MONOTONIC) + period_ns,
			   .period_ns = period_ns },
		.probes = probes,
		.probe = probe,
		.spare_clocks = spare_clocks,
		.shortest_delay_ns = period_ns,
	};
	timers_add(&probes->tasks->timers, &sampler->alarm);
	return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	timers_cancel(&sampler->probes->tasks->timers, &sampler->alarm);
	while (sampler->subjects.count)
		forget(sampler, (pid_t)map_next(&sampler->subjects, NULL)->key);
	map_deinit(&sampler->subjects);
	free(sampler);
}
