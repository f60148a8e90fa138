/*
 * PTRACE_INTERRUPT sets a flag in the thread, and then sends an interrupt to its CPU. That takes
 * microseconds to arrive, tens of them in a virtual machine. A thread that leaves a system call
 * meanwhile sees the flag and stops there, so the code that follows a call is never seen:
 *
 *	thread        ----call----|----------------------call----|-----------
 *	flag set at               a          b       c
 *	stops at                         a          b            c
 *
 * A timer has no such skid on the CPU where it expires, since the interrupt comes first. So a small
 * thread of ours, the preemptor, sleeps on the thread's CPU. It wakes by preempting the thread, and
 * spins so that the thread stands still for PTRACE_INTERRUPT. Nothing is changed in the thread.
 *
 * The tracer's main thread could not do that itself. A thread that it resumes goes to another CPU,
 * and the code that runs while the tracer follows it there would never be seen.
 *
 * The scheduler may let the thread run on instead, until it sleeps or enters the kernel: a point of
 * its own choice. Or it may take the CPU from the thread at once, and give it to a third task
 * first. So what counts is not when the preemptor ran, but that the thread lost its CPU as the
 * preemptor woke. The rest of a call that the thread was in does not show on the scheduler's clock.
 */
#include "tracer/os/preemption.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "tracer/os/death_signal.h"
#include "tracer/os/helper_thread.h"
#include "tracer/os/scheduling.h"
#include "tracer/os/timers.h"

enum { LONGEST_WAIT_NS = 20 * 1000, SLICE_NS = 100 * 1000, FLAG_RESET_ON_FORK = 1 };
enum { WIDEST_NICE_GAP = 3 };           /* at which we have half the thread's weight */
enum { LONGEST_WAKING_NS = 50 * 1000 }; /* from the timer to the CPU, if nothing is in the way */
enum { LONGEST_UNSEEN_SPIN_NS = 150 * 1000, LONGEST_SPIN_NS = 5 * NS_PER_MS };

struct preemptor {
	struct timers *timers;
	struct alarm *alarm;
	pthread_t thread;
	bool has_thread;
	int cpu; /* that it is pinned to, or -1 */

	/* From the main thread, which posts the semaphore to end a sleep. */
	sem_t orders;
	_Atomic uint64_t due_ns; /* 0 once it is released */
	_Atomic bool is_seen, is_closing;

	/* From the preemptor, about the last time that it woke when it was due. */
	_Atomic uint64_t wake_time_ns, waited_ns;
	_Atomic int taken_cpu;
	_Atomic uint64_t reported_ns; /* that `due_ns`, stored last */
	_Atomic uint64_t gave_up_ns;  /* the same, once it has given the CPU back */

	_Atomic uint64_t borrowed_ns; /* in all such wakings */
};

/* The kernel's struct sched_attr, which glibc has only from 2.41. */
struct scheduler_attributes {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

/* The flag keeps the slice from our children, but would take a negative nice value from them. */
void preemption_shorten_slice(void)
{
	struct scheduler_attributes ours = { 0 };

	if (syscall(SYS_sched_getattr, 0, &ours, sizeof ours, 0) < 0 || ours.policy != SCHED_OTHER)
		return;
	ours.slice_ns = SLICE_NS;
	if (ours.nice >= 0)
		ours.flags |= FLAG_RESET_ON_FORK;
	syscall(SYS_sched_setattr, 0, &ours, 0);
}

/* --- In the preemptor's thread --- */

/* If the main thread is slow to look, it may be waiting for this very CPU. */
static void keep_cpu(struct preemptor *preemptor, uint64_t due_ns)
{
	uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);

	while (preemptor->due_ns == due_ns &&
	       clock_now_ns(CLOCK_MONOTONIC) - start_ns <
		       (preemptor->is_seen ? LONGEST_SPIN_NS : LONGEST_UNSEEN_SPIN_NS))
		continue;
	preemptor->gave_up_ns = due_ns;
}

/*
 * What has been borrowed is the delay that the scheduler has not counted as a wait. Our CPU clock
 * would show it too, but reading that makes the scheduler find our time slice used up.
 */
static void note_delay(struct preemptor *preemptor, uint64_t delay_ns)
{
	if (delay_ns > preemptor->waited_ns + LONGEST_WAKING_NS)
		preemptor->borrowed_ns += delay_ns - preemptor->waited_ns;
}

/* False if that time has passed. To take the CPU now would let the scheduler choose the moment. */
static bool preempt_at(struct preemptor *preemptor, struct scheduling_files *own, uint64_t due_ns)
{
	struct timespec due = { (time_t)(due_ns / NS_PER_SECOND), (long)(due_ns % NS_PER_SECOND) };
	uint64_t waited_before_ns = scheduling_times(own).waited_ns;

	if (clock_now_ns(CLOCK_MONOTONIC) >= due_ns)
		return false;
	if (sem_clockwait(&preemptor->orders, CLOCK_MONOTONIC, &due) == 0 || errno != ETIMEDOUT)
		return true;

	uint64_t delay_ns = clock_now_ns(CLOCK_MONOTONIC) - due_ns;
	uint64_t switch_time_ns = scheduling_switch_time_ns(own);
	preemptor->waited_ns = scheduling_times(own).waited_ns - waited_before_ns;
	note_delay(preemptor, delay_ns);
	preemptor->wake_time_ns = switch_time_ns ? switch_time_ns - preemptor->waited_ns : 0;
	preemptor->taken_cpu = sched_getcpu();
	preemptor->reported_ns = due_ns;
	timers_hasten(preemptor->timers, preemptor->alarm);
	keep_cpu(preemptor, due_ns);
	return true;
}

static void *run_preemptor(void *context)
{
	struct preemptor *preemptor = context;
	struct scheduling_files own;

	death_signal_prepare_thread();
	prctl(PR_SET_TIMERSLACK, 1L);
	preemption_shorten_slice();
	scheduling_files_init(&own, gettid());
	while (!preemptor->is_closing)
		if (!preempt_at(preemptor, &own, preemptor->due_ns))
			sem_wait(&preemptor->orders);
	scheduling_files_deinit(&own);
	return NULL;
}

/* --- In the main thread --- */

struct preemptor *preemptor_create(struct timers *timers, struct alarm *alarm)
{
	struct preemptor *preemptor = xcalloc(1, sizeof *preemptor);

	preemptor->cpu = -1;
	preemptor->timers = timers;
	preemptor->alarm = alarm;
	sem_init(&preemptor->orders, 0, 0);
	preemptor->has_thread = helper_thread_start(&preemptor->thread, run_preemptor, preemptor);
	return preemptor;
}

static bool pin(struct preemptor *preemptor, int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (cpu != preemptor->cpu &&
	    pthread_setaffinity_np(preemptor->thread, sizeof only, &only) == 0)
		preemptor->cpu = cpu;
	return preemptor->cpu == cpu;
}

/* It is moved to our CPU, which the join leaves free, since it may be starving where it is. */
void preemptor_destroy(struct preemptor *preemptor)
{
	if (preemptor->has_thread) {
		pin(preemptor, sched_getcpu());
		preemptor_release(preemptor);
		preemptor->is_closing = true;
		sem_post(&preemptor->orders);
		pthread_join(preemptor->thread, NULL);
	}
	sem_destroy(&preemptor->orders);
	free(preemptor);
}

/* The preemptor has the priority of the main thread. */
static bool would_starve(const struct scheduling *state)
{
	int ours = scheduling_niceness(sched_getscheduler(0) & ~SCHED_RESET_ON_FORK,
				       getpriority(PRIO_PROCESS, 0));

	return state->niceness == NICENESS_REALTIME || ours - state->niceness > WIDEST_NICE_GAP;
}

/* The tracer keeps to the CPUs that it was given. */
bool preemptor_can_reach(const struct preemptor *preemptor, const struct scheduling *state)
{
	cpu_set_t allowed;

	return preemptor->has_thread && !would_starve(state) &&
	       sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
	       CPU_ISSET(state->cpu, &allowed);
}

bool preemptor_arm(struct preemptor *preemptor, const struct scheduling *state, uint64_t due_ns)
{
	if (!preemptor_can_reach(preemptor, state) || !pin(preemptor, state->cpu))
		return false;
	preemptor->due_ns = due_ns;
	sem_post(&preemptor->orders);
	return true;
}

struct preemption preemptor_look(struct preemptor *preemptor)
{
	uint64_t due_ns = preemptor->due_ns;

	if (!due_ns)
		return (struct preemption){ WAKING_NONE, .cpu = -1 };
	preemptor->is_seen = true;
	if (preemptor->reported_ns != due_ns)
		return (struct preemption){ WAKING_LATE, .cpu = -1 };

	/* The user may have given it other CPUs. */
	if (preemptor->taken_cpu != preemptor->cpu)
		preemptor->cpu = -1;
	return (struct preemption){
		.waking = preemptor->waited_ns <= LONGEST_WAIT_NS ? WAKING_PROMPT : WAKING_LATE,
		.cpu = preemptor->taken_cpu,
		.holds_cpu = !preemptor_has_given_up(preemptor) ||
			     preemptor->taken_cpu == sched_getcpu(),
		.wake_time_ns = preemptor->wake_time_ns,
	};
}

bool preemptor_has_given_up(const struct preemptor *preemptor)
{
	return preemptor->due_ns && preemptor->gave_up_ns == preemptor->due_ns;
}

uint64_t preemptor_borrowed_ns(const struct preemptor *preemptor)
{
	return preemptor->borrowed_ns;
}

void preemptor_release(struct preemptor *preemptor)
{
	preemptor->due_ns = 0;
	preemptor->is_seen = false;
}

/*
 * Where the scheduler's clock is hidden, the waking has to be prompt, and we take any thread that
 * has lately been preempted and waits for this CPU.
 */
bool preemption_caught(const struct preemption *preemption, struct scheduling_files *thread,
		       const struct scheduling *state, uint64_t *preemptions)
{
	uint64_t earlier = *preemptions;

	if (state->cpu != preemption->cpu)
		return false;
	if (preemption->wake_time_ns)
		return scheduling_switch_time_ns(thread) - preemption->wake_time_ns <=
		       LONGEST_WAIT_NS;
	*preemptions = scheduling_switches(thread->tid).preemptions;
	return preemption->waking == WAKING_PROMPT && preemption->holds_cpu && state->is_runnable &&
	       *preemptions != earlier;
}

bool preemption_escaped(const struct preemption *preemption, struct scheduling_files *thread,
			const struct scheduling *state)
{
	return preemption->waking == WAKING_PROMPT && state->cpu == preemption->cpu &&
	       preemption->wake_time_ns &&
	       scheduling_switch_time_ns(thread) > preemption->wake_time_ns + LONGEST_WAIT_NS;
}
