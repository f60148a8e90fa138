#include "tracer/providers/sample_subject.h"

#include <sched.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "tracer/os/preemption.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { STOPS_FOR_EACH_SKID = 16, MOST_DISTRUST = 2 * STOPS_FOR_EACH_SKID };
enum { CPU_TIME_OF_A_STOP_NS = 50 * 1000 };

struct subject *subject_create(pid_t tid)
{
	struct subject *subject = xmalloc(sizeof *subject);

	*subject = (struct subject){ .tid = tid, .account = ledger_open_account(tid) };
	scheduling_files_init(&subject->files, tid);
	return subject;
}

void subject_destroy(struct subject *subject)
{
	scheduling_files_deinit(&subject->files);
	free(subject);
}

static enum activity activity_of(struct subject *subject, bool has_run,
				 const struct preemption *preemption)
{
	const struct scheduling *state = &subject->state;

	if (has_run && preemption_caught(preemption, &subject->files, state, &subject->preemptions))
		return ACTIVITY_PREEMPTED;
	if (!state->is_runnable)
		return ACTIVITY_IDLE;
	if (state->cpu != sched_getcpu() &&
	    !(preemption->holds_cpu && state->cpu == preemption->cpu))
		return ACTIVITY_ELSEWHERE;
	return has_run ? ACTIVITY_WAITING : ACTIVITY_IDLE;
}

bool subject_poll(struct subject *subject, const struct thread *thread,
		  const struct preemption *preemption)
{
	bool has_run = scheduling_update(&subject->files, &subject->state);

	subject->activity = thread_is_running(thread) ? activity_of(subject, has_run, preemption)
						      : ACTIVITY_IDLE;
	if (!has_run && !subject->state.is_runnable)
		return false;
	subject->active_ns = clock_now_ns(CLOCK_MONOTONIC);
	return true;
}

static bool needs_to_get_on(const struct subject *subject)
{
	uint64_t turns = subject->state.times.turns;

	/*
	 * A call such as clone() starts over after a stop, so it gets more time at each attempt.
	 * And on a busy machine, a thread that is stopped again before its next turn on a CPU would
	 * never make progress.
	 */
	return !subject->state.is_asleep &&
	       (subject->periods < subject->setbacks || (turns && turns == subject->turns));
}

void subject_interrupt(struct subject *subject, struct thread *thread)
{
	subject->is_interrupted = !needs_to_get_on(subject);
	if (!subject->is_interrupted)
		return;
	if (subject->activity == ACTIVITY_ELSEWHERE)
		subject->switches = scheduling_switches(subject->tid).all;
	subject->interrupt_ns = clock_now_ns(CLOCK_MONOTONIC);
	restart_ask_for_stop(thread);
	thread->tasks->queue.expects_stop |= subject->activity == ACTIVITY_ELSEWHERE;
}

static bool is_set_back(const struct subject *subject, struct thread *thread)
{
	struct syscall_request request;

	return !subject->state.is_asleep && syscall_interruption(&thread->registers, &thread->code,
								 &request) == SYSCALL_WILL_RESTART;
}

/*
 * To preempt a thread doubles the time that a sample takes from it, and an interpreter has no clock
 * to spare it that. Skid only ever moves a sample into a system call, and by about as long as a
 * script's line takes. So an interpreter is not preempted while few of its stops are in calls.
 */
bool subject_needs_no_preemption(const struct subject *subject)
{
	return subject->runs_script && subject->distrust < MOST_DISTRUST;
}

void subject_note_sample(struct subject *subject, bool in_call)
{
	if (in_call && subject->activity != ACTIVITY_PREEMPTED &&
	    subject_needs_no_preemption(subject))
		subject->distrust += STOPS_FOR_EACH_SKID;
	subject->distrust -= subject->distrust > 0;
}

/* A thread that was on a CPU, and is stopped now, has left one more often than it has got one. */
static bool was_on_cpu(const struct subject *subject, struct scheduler_times now)
{
	uint64_t turns = now.turns - subject->state.times.turns;

	return turns == 0 || scheduling_switches(subject->tid).all - subject->switches > turns;
}

/*
 * A kernel that does not preempt itself lets the preemptor in only when the thread's call ends. The
 * thread is as good as preempted meanwhile. That shows in its CPU time, since the scheduler stops
 * its clock once it has decided to switch.
 */
static bool was_being_preempted(const struct subject *subject, uint64_t new_cpu_ns)
{
	return subject->is_chosen && subject->is_crowded && new_cpu_ns < CPU_TIME_OF_A_STOP_NS;
}

static void settle_activity(struct subject *subject, struct scheduler_times now)
{
	if (!was_on_cpu(subject, now)) {
		subject->activity = ACTIVITY_WAITING;
	} else if (was_being_preempted(subject, now.cpu_ns - subject->state.times.cpu_ns)) {
		subject->activity = ACTIVITY_PREEMPTED;
		subject->eluded_ns = 0;
	} else {
		subject->activity = ACTIVITY_SKIDDING;
	}
}

void subject_on_stop(struct subject *subject, struct thread *thread)
{
	struct scheduler_times times = scheduling_times(&subject->files);

	if (subject->activity == ACTIVITY_ELSEWHERE)
		settle_activity(subject, times);
	subject->delay_ns = clock_now_ns(CLOCK_MONOTONIC) - subject->interrupt_ns;
	subject->overrun_ns = LESSER(times.cpu_ns - subject->state.times.cpu_ns, subject->delay_ns);
	subject->state.times.cpu_ns = times.cpu_ns;
	subject->turns = times.turns;
	subject->setbacks = is_set_back(subject, thread) ? subject->setbacks + 1 : 0;
	subject->is_interrupted = false;
}
