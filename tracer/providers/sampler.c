/*
 * Once each period the sampler polls every thread's state in /proc, and interrupts those that have
 * a sample to give. A sleeping thread is left asleep, unless -x wallclock asks for it too. Clauses
 * fire only in a stopped thread, for samples of two kinds:
 *
 * Those of the thread's task clock (perf_event_open) are exact however late we are, since the
 * kernel saved the registers and the stack at the time. They fire first thing at the thread's next
 * stop, so they keep their order with its other probes.
 *
 * The tracer's own serve for what no clock shows: time in the kernel, and all the time of a thread
 * that has no clock. Before each poll it picks a thread at random, and sends a preemptor to that
 * thread's CPU. Whichever thread is preempted there is the sample (tracer/os/preemption.c).
 *
 * The other runnable threads make doubtful samples. One that waits for a CPU often stands in the
 * call that it slept in, or that woke its rival, and one on another CPU stops with skid. They are
 * taken only where preempting fails or is not needed, and may not put more time into system calls
 * than the kernel has counted there. The periods that pass before an interrupted thread stops are
 * not in doubt. Nor is the time in the calls of a thread that stops at both ends of each.
 */
#include "tracer/providers/sampler.h"

#include <inttypes.h>

#include "arch/sample.h"
#include "base/notice.h"
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/os/task_clock.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/sample_calls.h"
#include "tracer/providers/sample_schedule.h"
#include "tracer/providers/sample_subject.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { IDLE_NS = NS_PER_SECOND };
enum { PERIODS_OF_PATIENCE = 16, PATIENCE_IN_A_CROWD = 8, PERIODS_WORTH_A_NOTICE = 100 };

struct sampler {
	struct sample_schedule schedule;
	uint64_t period_ns;
	struct probes *probes;
	const struct probe *probe;
	size_t *spare_clocks;
	uint64_t phase_ns;   /* of the clock of the last thread that was born */
	struct map subjects; /* by thread ID */
	struct sample_ledger ledger;

	struct subject *chosen; /* to be preempted at the next poll, or NULL */
	unsigned short seed[3];

	uint64_t samples;
	uint64_t doubts; /* periods that may not belong at the calls or probes that got them */
	uint64_t start_ns;
	bool has_had_subjects;
};

static bool is_wallclock(const struct sampler *sampler)
{
	return sampler->probes->options->wallclock;
}

/* --- Subjects --- */

static struct subject *subject_of(struct sampler *sampler, const struct thread *thread)
{
	struct subject *subject = map_get(&sampler->subjects, thread->tid);

	if (!subject) {
		subject = subject_create(thread->tid);
		map_put(&sampler->subjects, thread->tid, subject);
		sampler->has_had_subjects = true;
	}
	return subject;
}

static void close_clock(struct sampler *sampler, struct subject *subject)
{
	if (!subject->clock)
		return;
	subject->account = ledger_open_account(subject->tid);
	task_clock_close(subject->clock);
	subject->clock = NULL;
	++*sampler->spare_clocks;
}

/*
 * A clock's samples fire later than they were taken. If the agent runs clauses inside the thread,
 * its self-> variables have changed by then without a stop, and would not fit the sample.
 * Neither would the frames of an interpreter, which the kernel does not save with the stack.
 */
static bool can_use_clock(const struct thread *thread)
{
	return !engine_fires_inside(thread) && !script_needs_live_thread(thread);
}

static bool has_clock_for_kernel(const struct subject *subject)
{
	return subject->clock && !task_clock_hides_kernel(subject->clock);
}

/* There are few clocks, and a pool of idle threads must not keep them from those that work. */
static void reclaim_idle_clock(struct sampler *sampler)
{
	MAP_EACH(entry, &sampler->subjects) {
		struct subject *subject = entry->value;

		if (subject->clock && subject->state.times.cpu_ns && !subject->state.is_runnable &&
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
	if (subject->clock || is_wallclock(sampler) || !can_use_clock(thread))
		return false;
	if (*sampler->spare_clocks == 0)
		reclaim_idle_clock(sampler);
	if (*sampler->spare_clocks == 0)
		return false;
	subject->clock = task_clock_open(thread->tid, sampler->period_ns);
	*sampler->spare_clocks -= subject->clock != NULL;
	return subject->clock != NULL;
}

/* Steps of the golden ratio spread any number of phases evenly over the period. */
static uint64_t next_phase_ns(struct sampler *sampler)
{
	uint64_t span_ns = sampler->period_ns - 1;

	sampler->phase_ns =
		(sampler->phase_ns + (uint64_t)(0.6180339887 * (double)span_ns)) % span_ns;
	return sampler->phase_ns + 1;
}

/* With -x wallclock the account holds elapsed time instead: see claim_wallclock_periods(). */
static uint64_t charge(const struct sampler *sampler, struct subject *subject, uint64_t cpu_ns)
{
	return is_wallclock(sampler) ? 0 : ledger_charge(&subject->account, cpu_ns);
}

static void forget(struct sampler *sampler, pid_t tid)
{
	struct subject *subject = map_get(&sampler->subjects, tid);

	if (!subject)
		return;
	close_clock(sampler, subject);
	charge(sampler, subject, task_cpu_time_ns(tid));
	ledger_close_account(&sampler->ledger, &subject->account);
	if (sampler->chosen == subject)
		sampler->chosen = NULL;
	map_remove(&sampler->subjects, tid);
	subject_destroy(subject);
}

static void forget_all(struct sampler *sampler)
{
	while (sampler->subjects.count)
		forget(sampler, (pid_t)map_next(&sampler->subjects, NULL)->key);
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

/* --- Choosing a thread to preempt --- */

/* The thread is out of our reach, say, or its CPU is crowded. */
static bool is_elusive(const struct sampler *sampler, const struct subject *subject)
{
	return subject->eluded_ns / PERIODS_OF_PATIENCE >= sampler->period_ns;
}

/* A sleeping thread has its chance too, or the start of each burst of work would go unseen. */
static double weight_of(const struct sampler *sampler, const struct subject *subject,
			uint64_t now_ns)
{
	int64_t owed_ns = subject->state.is_asleep
				  ? subject->account.owed_ns
				  : ledger_owed_ns(&sampler->ledger, &subject->account);
	uint64_t period_ns = sampler->period_ns;

	if (now_ns - subject->active_ns > IDLE_NS + period_ns ||
	    subject_needs_no_preemption(subject) || has_clock_for_kernel(subject))
		return 0;
	return (double)GREATER(owed_ns, 0) +
	       (double)period_ns / (subject->state.is_asleep ? 64 : 1);
}

/* By weighted reservoir sampling. An elusive thread is tried less often, since trying slows it. */
static struct scheduling_files *choose_thread(struct sample_schedule *schedule)
{
	struct sampler *sampler = CONTAINER_OF(schedule, struct sampler, schedule);
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	struct subject *chosen = NULL;
	double total = 0;

	sampler->ledger.threads = 0;
	MAP_EACH(entry, &sampler->subjects) {
		double weight = weight_of(sampler, entry->value, now_ns);

		total += weight;
		sampler->ledger.threads += weight >= (double)sampler->period_ns;
		if (erand48(sampler->seed) * total < weight)
			chosen = entry->value;
	}
	if (chosen && is_elusive(sampler, chosen) && erand48(sampler->seed) > 0.125)
		chosen = NULL;
	sampler->chosen = chosen;
	return chosen ? &chosen->files : NULL;
}

/* A new thread or program may be gone before a poll sees it at work. */
static void on_birth(struct sampler *sampler, const struct thread *thread)
{
	struct subject *subject = subject_of(sampler, thread);

	subject->account.is_newborn = true;
	subject->active_ns = clock_now_ns(CLOCK_MONOTONIC);
	if (offer_clock(sampler, subject, thread))
		task_clock_set_phase(subject->clock, thread->tid, next_phase_ns(sampler));
	schedule_choose_again(&sampler->schedule);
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
		sampler->samples++;
		hit_fire(&hit, sampler->probe);
	}
}

/* For as long as the clauses run, the thread has the registers and the stack that it had then. */
static void fire_clock_samples(struct sampler *sampler, struct thread *thread)
{
	struct subject *subject = map_get(&sampler->subjects, thread->tid);
	struct clock_sample sample;

	if (!subject || !subject->clock)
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

static bool is_sample(const struct sampler *sampler, const struct subject *subject)
{
	if (subject->activity == ACTIVITY_IDLE)
		return false;
	return subject->activity == ACTIVITY_PREEMPTED || is_elusive(sampler, subject) ||
	       subject_needs_no_preemption(subject);
}

/*
 * A kernel that does not preempt itself makes the preemptor wait for the end of a call. A thread
 * that makes many such calls loses CPU time to it: see preemptor_borrowed_ns().
 */
static bool may_have_kept_cpu(const struct subject *subject)
{
	return subject->is_chosen && subject->is_crowded && subject->activity != ACTIVITY_IDLE &&
	       subject->account.unseen_ns > subject->account.charged_ns / 50;
}

/* What the poll that has interrupted the thread is worth. */
static uint64_t pay_for_poll(struct sampler *sampler, struct subject *subject, bool in_call)
{
	if (!is_sample(sampler, subject) && !(in_call && may_have_kept_cpu(subject)))
		return 0;
	if (!in_call || subject->clock)
		return ledger_pay(&sampler->ledger, &subject->account);
	return ledger_pay_in_call(
		&sampler->ledger, &subject->account,
		subject->activity == ACTIVITY_PREEMPTED ? UINT64_MAX : subject->state.system_ns);
}

/*
 * The clock knows how many periods were spent in the kernel. Claiming up to twice what the sample
 * is worth lets the count catch up.
 */
static uint64_t claim_hidden_periods(struct subject *subject, struct thread *thread, bool in_call,
				     uint64_t worth)
{
	if (worth > 0 && (in_call || registers_show_fault(&thread->registers) ||
			  task_stat(thread->tid, STAT_MINOR_FAULTS) != subject->state.page_faults))
		return task_clock_claim_hidden(subject->clock, 2 * worth);
	return 0;
}

/* Each period counts. Those that found the thread running wait for a sample without skid. */
static uint64_t claim_wallclock_periods(struct sampler *sampler, struct subject *subject,
					bool in_call)
{
	uint64_t later = LESSER(subject->delay_ns / sampler->period_ns, subject->periods);

	if (subject->activity == ACTIVITY_IDLE || subject->activity == ACTIVITY_WAITING)
		return subject->periods;
	subject->account.owed_ns += (int64_t)((subject->periods - later) * sampler->period_ns);
	return later + pay_for_poll(sampler, subject, in_call);
}

/* An interrupted thread gets no further in its own code, however long the kernel works for it. */
static uint64_t claim_periods(struct sampler *sampler, struct subject *subject,
			      struct thread *thread, bool in_call)
{
	if (is_wallclock(sampler))
		return claim_wallclock_periods(sampler, subject, in_call);
	if (in_call && thread_stops_at_every_call(thread))
		return 0; /* see on_syscall_stop() */

	uint64_t worth =
		ledger_pay_for_stretch(&sampler->ledger, &subject->account, subject->overrun_ns);
	worth += pay_for_poll(sampler, subject, in_call);
	return subject->clock ? claim_hidden_periods(subject, thread, in_call, worth) : worth;
}

/* For a sample in a system call. A thread that waits in a crowd may have chosen to wait there. */
static void note_doubt(struct sampler *sampler, const struct subject *subject, uint64_t periods)
{
	if (subject->activity == ACTIVITY_SKIDDING)
		sampler->doubts += subject->periods;
	else if (subject->is_crowded && !is_wallclock(sampler))
		sampler->doubts += periods;
}

/*
 * A thread escapes if it runs on to a stop of its own between its preemption and our poll. Where
 * that is the rule, as when we share its CPU, we catch it only when it is about to stop anyway.
 */
static void note_escape(struct sampler *sampler, const struct subject *subject)
{
	sampler->doubts += !subject->clock && !subject->entry.cpu_ns;
}

static void on_interrupt_stop(struct sampler *sampler, struct thread *thread)
{
	struct subject *subject = map_get(&sampler->subjects, thread->tid);

	if (!subject || !subject->is_interrupted || !thread_registers(thread))
		return;
	subject_on_stop(subject, thread);
	charge(sampler, subject, subject->state.times.cpu_ns);

	bool in_call = syscall_just_ran(&thread->registers, &thread->code);
	bool may_have_lent = in_call && subject->is_chosen && subject->activity != ACTIVITY_IDLE;
	calls_take_back_borrowed(subject, sampler->schedule.preemptor,
				 may_have_lent && !is_wallclock(sampler));

	uint64_t periods = claim_periods(sampler, subject, thread, in_call);
	fire(sampler, thread, in_call, periods);
	if (subject->activity != ACTIVITY_IDLE)
		subject_note_sample(subject, in_call);

	/* A thread that waits in its own code was halted by an interrupt, which has no skid. */
	if (subject->activity == ACTIVITY_WAITING && !in_call && (periods || subject->clock))
		subject->eluded_ns = 0;
	if (in_call && !subject->clock && is_elusive(sampler, subject))
		note_doubt(sampler, subject, periods);
	subject->periods = 0;
}

/* --- Timed calls --- */

/* A thread that stops at both ends of each call needs no luck: its CPU time there can be read. */
static void on_syscall_stop(struct sampler *sampler, struct thread *thread)
{
	struct subject *subject = map_get(&sampler->subjects, thread->tid);

	if (!subject)
		return;
	if (!is_wallclock(sampler) && thread_stops_at_every_call(thread) &&
	    !has_clock_for_kernel(subject))
		subject->call_ns += calls_time(subject, thread, sampler->schedule.preemptor,
					       subject->is_chosen || subject == sampler->chosen);
	else
		subject->entry = (struct scheduler_times){ 0 };
}

/*
 * Not every stop is for a whole call of the program's. Some are for a piece of one, and some for
 * the agent's calls in the middle of a clause, where no other may fire.
 */
static void on_either_end_of_call(struct sampler *sampler, const struct occurrence *occurrence)
{
	struct thread *thread = occurrence->thread;
	struct subject *subject = map_get(&sampler->subjects, thread->tid);

	if (!subject)
		return;

	uint64_t call_ns = occurrence->kind == OCCURRENCE_SYSCALL_EXIT ? subject->call_ns : 0;
	uint64_t worth = ledger_pay_for_call(&sampler->ledger, &subject->account, call_ns);

	subject->call_ns = 0;
	if (worth > 0 && thread_is_stopped(thread) && thread_registers(thread))
		fire(sampler, thread, true,
		     subject->clock ? claim_hidden_periods(subject, thread, true, worth) : worth);
}

/* --- Polling --- */

/* On a crowded CPU most attempts find another task running, and that proves little. */
static void note_attempt(struct sampler *sampler, struct subject *subject, uint64_t new_cpu_ns)
{
	uint64_t period_ns = sampler->period_ns;
	bool is_elsewhere = subject->activity == ACTIVITY_ELSEWHERE;
	uint64_t lost_ns = is_elsewhere ? period_ns : LESSER(new_cpu_ns, period_ns);

	if (subject->is_chosen && !subject->state.is_runnable &&
	    preemption_escaped(&sampler->schedule.preemption, &subject->files, &subject->state))
		note_escape(sampler, subject);
	subject->is_crowded = sampler->schedule.preemption.waking == WAKING_LATE;
	if (subject->activity == ACTIVITY_PREEMPTED)
		subject->eluded_ns = 0;
	else if (is_elsewhere && !preemptor_can_reach(sampler->schedule.preemptor, &subject->state))
		subject->eluded_ns = PERIODS_OF_PATIENCE * period_ns;
	else if (subject->is_chosen)
		subject->eluded_ns += subject->is_crowded ? lost_ns / PATIENCE_IN_A_CROWD : lost_ns;
}

/*
 * A preemptor that gets no CPU on waking, or loses it before it is asleep again, would miss every
 * poll until the scheduler's next tick or the thread's next probe. The code after that probe would
 * get the samples of the gap. So after any attempt the thread is stopped, to let the preemptor run.
 */
static bool may_hold_up_preemptor(const struct sampler *sampler, const struct subject *subject)
{
	return subject->is_chosen && sampler->schedule.preemption.waking != WAKING_NONE &&
	       subject->activity != ACTIVITY_IDLE;
}

static void poll_thread(struct sampler *sampler, struct thread *thread, uint64_t periods)
{
	struct subject *subject = subject_of(sampler, thread);

	subject->periods += periods;
	if (subject->is_interrupted)
		return;
	subject->is_chosen = subject == sampler->chosen;
	if (subject_poll(subject, thread, &sampler->schedule.preemption))
		note_attempt(sampler, subject,
			     charge(sampler, subject, subject->state.times.cpu_ns));

	bool is_runnable = subject->state.is_runnable && thread_is_running(thread);
	if (is_runnable)
		subject->runs_script = script_needs_live_thread(thread);
	if (is_runnable && subject->runs_script && subject->activity == ACTIVITY_ELSEWHERE)
		script_expect_stack(thread);
	if (is_wallclock(sampler) || is_sample(sampler, subject) ||
	    (is_runnable && (subject->clock || may_hold_up_preemptor(sampler, subject))))
		subject_interrupt(subject, thread);
	if (!subject->is_interrupted && !subject->entry.cpu_ns)
		calls_take_back_borrowed(subject, sampler->schedule.preemptor, false);
	if (is_runnable)
		offer_clock(sampler, subject, thread);
}

static void poll_threads(struct sample_schedule *schedule, uint64_t periods)
{
	struct sampler *sampler = CONTAINER_OF(schedule, struct sampler, schedule);

	forget_released_threads(sampler);
	VECTOR_EACH(process, &sampler->probes->tasks->processes) {
		if (!process_is_traced(*process) || (*process)->state != PROCESS_RUNNING)
			continue;
		VECTOR_EACH(thread, &(*process)->threads)
			if (!thread_is_exiting(*thread) && !(*thread)->status.is_group_stopped)
				poll_thread(sampler, *thread, periods);
	}
	sampler->chosen = NULL;
}

/* --- Notices --- */

/* What the polls saw is no guide: a sleeper is runnable after an attach, and we may be late. */
static const char *why_empty(const struct sampler *sampler, uint64_t missed_periods)
{
	if (clock_now_ns(CLOCK_MONOTONIC) - sampler->start_ns < sampler->period_ns)
		return "the run was shorter than its period; try a higher rate";
	if (!sampler->has_had_subjects)
		return "no traced process was running";
	if (missed_periods >= PERIODS_OF_PATIENCE || is_wallclock(sampler))
		return "the threads were stopped, or gone, whenever the tracer had a CPU";
	return "it follows CPU time, and the threads were asleep or had too little; try a higher "
	       "rate, or -x wallclock, which samples sleeping threads too";
}

static void report_errors(struct sampler *sampler)
{
	const struct sample_ledger *ledger = &sampler->ledger;
	uint64_t missed = GREATER(ledger->missed_ns + ledger->pooled_ns, 0) / ledger->period_ns;
	const char *name = sampler->probe->name.name;

	if (sampler->samples == 0)
		notice(sampler->probes->notices, "%s took no samples: %s", name,
		       why_empty(sampler, missed));
	if (!is_wallclock(sampler) && missed > sampler->samples / 2 + PERIODS_WORTH_A_NOTICE)
		notice(sampler->probes->notices,
		       "%s missed about %" PRIu64 "%% of the CPU time, in threads without a "
		       "clock from perf_event_open; try a lower rate, or no other probes",
		       name, 100 * missed / (missed + sampler->samples));
	if (sampler->doubts > sampler->samples / 10 + PERIODS_WORTH_A_NOTICE)
		notice(sampler->probes->notices,
		       "%s may have missed code that runs just after system calls or probes, and "
		       "favoured those, since the tracer could not preempt its threads; try it on "
		       "their CPUs, at their priority, with less load, or with no other probes",
		       name);

	/* Other tasks take CPU time from long calls as the preemptor does, which we cannot see. */
	if (ledger->unseen_ns / sampler->period_ns > sampler->samples / 20 + PERIODS_OF_PATIENCE)
		notice(sampler->probes->notices,
		       "%s may misjudge long system calls by a tenth of all samples or more, "
		       "since this kernel does not preempt them and then miscounts their time; try "
		       "a lower rate",
		       name);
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
		if (sampler->chosen && sampler->chosen->tid == thread->tid &&
		    preemptor_has_given_up(sampler->schedule.preemptor))
			note_escape(sampler, sampler->chosen);
		if (thread->status.stop.kind == STOP_SYSCALL)
			on_syscall_stop(sampler, thread);
		break;
	case OCCURRENCE_SYSCALL_ENTRY:
	case OCCURRENCE_SYSCALL_EXIT:
		on_either_end_of_call(sampler, occurrence);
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
		forget_all(sampler);
		report_errors(sampler);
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
		.schedule = { .timers = &probes->tasks->timers,
			      .period_ns = period_ns,
			      .choose = choose_thread,
			      .poll = poll_threads },
		.period_ns = period_ns,
		.start_ns = clock_now_ns(CLOCK_MONOTONIC),
		.probes = probes,
		.probe = probe,
		.spare_clocks = spare_clocks,
		.ledger = { .period_ns = (int64_t)period_ns },
		.seed = { 1, 2, 3 },
	};
	VECTOR_EACH(process, &probes->tasks->processes)
		if (process_is_traced(*process))
			VECTOR_EACH(thread, &(*process)->threads)
				subject_of(sampler, *thread);
	schedule_start(&sampler->schedule);
	return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	schedule_stop(&sampler->schedule);
	forget_all(sampler);
	map_deinit(&sampler->subjects);
	free(sampler);
}
