/*
 * Each report goes to the file that understands it. None of them resumes the thread: they leave
 * their wishes in it (a signal to pass, a quiet stop to make), and thread_resume() reconciles them.
 */
#include "tracer/control/events.h"

#include <sys/wait.h>

#include "tracer/control/addressee.h"
#include "tracer/control/inject.h"
#include "tracer/control/lifecycle.h"
#include "tracer/control/process.h"
#include "tracer/control/release.h"
#include "tracer/control/reports.h"
#include "tracer/control/restart.h"
#include "tracer/control/signals.h"
#include "tracer/control/syscalls.h"
#include "tracer/control/thread.h"
#include "tracer/control/transfer.h"
#include "tracer/control/trap.h"
#include "tracer/core.h"
#include "tracer/jump/jump.h"
#include "tracer/procfs.h"
#include "tracer/providers/provider.h"
#include "tracer/space/copies.h"
#include "tracer/space/remap.h"

static void on_signal(struct thread *thread)
{
	siginfo_t info;

	if (!thread_get_signal_info(thread, &info))
		return;
	addressee_receive(thread, &info);
	if (!jump_on_signal(thread, &info) && !trap_handle(thread, &info) &&
	    !copies_on_signal(thread, &info))
		signals_deliver(thread, WSTOPSIG(thread->report), &info);
}

static void on_quiet_stop(struct thread *thread)
{
	thread->wants_quiet_stop = false;
	if (thread->delivery.signal)
		signals_after_delivery(thread);
	if (thread->newborn)
		lifecycle_on_start(thread);
	else if (thread->process->image_is_new)
		lifecycle_on_new_image(thread);
	else
		restart_interrupted_call(thread);
	providers_observe(thread->tracer,
			  (struct occurrence){ .kind = OCCURRENCE_QUIET_STOP, .thread = thread });
	transfer_continue(thread);
	aftermath_after_quiet_stop(thread);
}

static void dispatch(struct thread *thread)
{
	report_take(thread);
	providers_observe(thread->tracer,
			  (struct occurrence){ .kind = OCCURRENCE_STOP, .thread = thread });
	journal_begin(thread);
	if (thread->stuck)
		sigtrap_learn_mask(thread); /* it could not be asked when the others were */
	thread->stuck = false;
	if (thread->stop_count == 1)
		aftermath_at_first_stop(thread);

	bool is_dealt_with = inject_ends_step(thread) || transfer_take_stop(thread);
	switch (report_kind(thread)) {
	case REPORT_SIGNAL:
		if (!is_dealt_with)
			on_signal(thread);
		break;
	case REPORT_SYSCALL:
	case REPORT_FILTER:
		if (!is_dealt_with)
			syscalls_on_stop(thread);
		break;
	case REPORT_QUIET:
		if (!jump_on_quiet_stop(thread))
			on_quiet_stop(thread);
		break;
	case REPORT_VFORK:
		thread->in_vfork = true;
		lifecycle_on_birth(thread);
		break;
	case REPORT_BIRTH:
		lifecycle_on_birth(thread);
		break;
	case REPORT_VFORK_DONE:
		thread->in_vfork = false;
		break;
	case REPORT_EXEC:
		thread = lifecycle_on_exec(thread);
		break;
	case REPORT_EXITING: /* reports.c does not let it wait its turn */
		break;
	case REPORT_DEATH:
		lifecycle_on_death(thread);
		return;
	}
	remap_after_stop(thread);
	thread_resume(thread);
	journal_end(thread);
}

void events_step(struct tracer *tracer)
{
	struct thread *thread = reports_next(tracer);

	if (thread) {
		/* A solo lasts one report, unless its handler renews it or the call is yet to run.
		 */
		if (report_kind(thread) != REPORT_FILTER)
			tracer->soloist = NULL;
		dispatch(thread);
	}
	release_parked(tracer);
}

/* A thread that has been interrupted and is still in the kernel will stop as it comes out. */
static void mark_stuck_threads(const struct tracer *tracer)
{
	MAP_EACH(entry, &tracer->threads) {
		struct thread *thread = entry->value;
		struct task_status status;

		if (thread->running && thread->wants_quiet_stop && !thread->stuck)
			thread->stuck = procfs_status(thread->tid, &status) && status.state == 'D';
	}
}

void events_run_until(struct tracer *tracer, bool (*is_done)(struct tracer *, pid_t), pid_t pid)
{
	uint64_t patience_ends_ns = clock_now_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;

	timers_interrupt_from(&tracer->timers, patience_ends_ns);
	while (!is_done(tracer, pid)) {
		events_step(tracer);
		if (clock_now_ns(CLOCK_MONOTONIC) >= patience_ends_ns)
			mark_stuck_threads(tracer);
	}
	timers_interrupt_from(&tracer->timers, 0);
}

static bool is_parked_or_lost(struct tracer *tracer, pid_t pid)
{
	const struct process *process = tracer_find_process(tracer, pid);

	return !process || process->course == COURSE_DISMISSED || tracer->stop_requested ||
	       (process->course == COURSE_PARKING && process_is_parked(process));
}

struct process *events_await_parked(struct tracer *tracer, pid_t pid)
{
	events_run_until(tracer, is_parked_or_lost, pid);

	struct process *process = tracer_find_process(tracer, pid);
	return process && process->course == COURSE_PARKING && process_is_parked(process) ? process
											  : NULL;
}
