/*
 * A watchpoint that ptrace has set would outlive a killed tracer, and kill the process at its next
 * access. So ptrace serves only a process that is not meant to survive. A guarded one gets events,
 * which the kernel removes before it lets the dead tracer's threads go on. All that can be left is
 * a SIGTRAP on its way, and the rescue drops that.
 *
 * The signal does not tell which watchpoints were hit, since one instruction can hit several, and
 * that of a single step can take its place. The registers or the events are asked instead.
 */
#include "tracer/task/watchpoints.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "arch/watch.h"
#include "base/error.h"
#include "tracer/os/descriptors.h"
#include "tracer/task/journal.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

unsigned watchpoints_armed(const struct thread *thread)
{
	return thread_setting(thread, CHANGE_WATCHPOINTS);
}

static bool set_event(struct thread *thread, size_t number, bool is_on)
{
	struct thread_watchpoints *own = &thread->watchpoints;

	if (is_on) {
		own->events[number].fd = watch_event_open(thread->tid, own->list.items[number]);
		own->events[number].hit_count = 0;
		if (own->events[number].fd < 0)
			return false;
	} else {
		close(own->events[number].fd);
	}
	thread_record_setting(thread, CHANGE_WATCHPOINTS, watchpoints_armed(thread) ^ 1U << number);
	return true;
}

/* On failure, errno says why. */
static bool arm(struct thread *thread, unsigned mask)
{
	struct thread_watchpoints *own = &thread->watchpoints;
	unsigned changes = mask ^ watchpoints_armed(thread);

	if (!changes)
		return true;
	own->were_used = true;
	if (!own->are_events) {
		thread_record_setting(thread, CHANGE_WATCHPOINTS, mask);
		return debug_registers_set(thread->tid, own->list.items, own->list.count, mask);
	}
	for (size_t i = 0; i < own->list.count; i++)
		if (changes & 1U << i && !set_event(thread, i, mask & 1U << i))
			return false;
	return true;
}

static struct error *explain_refusal(const struct thread *thread)
{
	pid_t pid = thread->process->pid;

	if (errno == ESRCH)
		return NULL; /* it has been killed */
	if (errno == EMFILE)
		return error_create("cannot set a watchpoint in pid %d: " DESCRIPTORS_ADVICE, pid);
	if (errno == ENOSPC)
		return error_create("cannot set %zu watchpoints in pid %d: the CPU has fewer, or a "
				    "debugger or a run with -x unguarded has reserved some, which "
				    "lasts until the thread ends; watch fewer bytes",
				    thread->watchpoints.list.count, pid);
	if (!thread->watchpoints.are_events)
		return error_from_errno("cannot set a watchpoint in pid %d", pid);
	return error_create(
		"cannot set a watchpoint in pid %d: perf_event_open: %s. One that is safe if the "
		"tracer is killed needs Linux 5.13, kernel.perf_event_paranoid at 2 or less, and a "
		"container that allows the call. Start the program with -c, or take the risk with "
		"-x unguarded",
		pid, strerror(errno));
}

struct error *watchpoints_assign(struct thread *thread, const struct watchpoint_list *list)
{
	struct thread_watchpoints *own = &thread->watchpoints;

	if (list->count != own->list.count ||
	    memcmp(list->items, own->list.items, list->count * sizeof *list->items) != 0) {
		JOURNAL(thread, "\tgive it %zu hardware watchpoints", list->count);
		arm(thread, 0);
		own->list = *list;
		own->hits = 0;
		own->are_events = thread->process->is_guarded;
	}
	return arm(thread, (1U << list->count) - 1) ? NULL : explain_refusal(thread);
}

void watchpoints_keep_only(struct thread *thread, unsigned mask)
{
	arm(thread, watchpoints_armed(thread) & mask);
}

void watchpoints_forget(struct thread *thread)
{
	if (thread->watchpoints.are_events)
		arm(thread, 0);
	thread->watchpoints = (struct thread_watchpoints){ 0 };
}

void watchpoints_collect_hits(struct thread *thread)
{
	struct thread_watchpoints *own = &thread->watchpoints;
	unsigned armed = watchpoints_armed(thread);

	if (armed && !own->are_events)
		own->hits |= debug_registers_take_hits(thread->tid);
	for (size_t i = 0; own->are_events && i < own->list.count; i++) {
		uint64_t count = armed & 1U << i ? watch_event_count_hits(own->events[i].fd) : 0;

		if (count > own->events[i].hit_count) {
			own->events[i].hit_count = count;
			own->hits |= 1U << i;
		}
	}
}

bool watchpoints_have_raised(const struct thread *thread, const siginfo_t *info)
{
	return thread->watchpoints.were_used && info->si_signo == SIGTRAP &&
	       (info->si_code == TRAP_HWBKPT || signal_is_from_watch_event(info));
}

/*
 * The kernel queues one SIGTRAP per thread, so a watchpoint's is dropped if one that was sent is
 * waiting. Only a trap, or the mask of a call such as ppoll(), lets a blocked signal through.
 */
static bool hides_behind_signal(struct thread *thread, const siginfo_t *info)
{
	return watchpoints_armed(thread) && info->si_signo == SIGTRAP && info->si_code <= 0 &&
	       sigtrap_is_blocked(thread) && thread_registers(thread) &&
	       !syscall_just_ran(&thread->registers, &thread->code);
}

bool watchpoints_take_signal(struct thread *thread, const siginfo_t *info)
{
	bool is_hidden = hides_behind_signal(thread, info);

	if (!is_hidden && !watchpoints_have_raised(thread, info))
		return false;
	sigtrap_repair_mask(thread);
	if (watchpoint_traps_before_access)
		watchpoints_step_past(thread, info);
	if (is_hidden)
		routing_send(thread, info);
	return true;
}
