/*
 * No stop tells that a call has gone to sleep, and most end too soon for anybody to care. So one
 * alarm serves all threads, and /proc is asked only about those whose call has lasted a while.
 */
#include "tracer/providers/syscall_blocked.h"

#include "tracer/engine/engine.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/logged_call.h"
#include "tracer/probe/probes.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"

enum { PATIENCE_NS = 10 * NS_PER_MS };

static bool is_asleep(const struct thread *thread)
{
	uint64_t state = thread_is_running(thread) ? task_stat(thread->tid, STAT_STATE) : 0;

	return state == 'S' || state == 'D';
}

/* False if there is nothing more to wait for in this thread. */
static bool look_at(struct block_watch *watch, struct thread *thread, uint64_t now_ns)
{
	uint64_t *due_ns = &probe_thread(thread)->call.blocks_at_ns;

	engine_catch_up(thread);
	if (!*due_ns || *due_ns > now_ns || !is_asleep(thread))
		return *due_ns != 0;

	/* The call that it sleeps in may be a later one. */
	engine_catch_up(thread);
	if (*due_ns && *due_ns <= now_ns) {
		*due_ns = 0;
		watch->on_blocked(watch, thread);
	}
	return *due_ns != 0;
}

static void ring(struct alarm *alarm)
{
	struct block_watch *watch = CONTAINER_OF(alarm, struct block_watch, alarm);
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	bool goes_on = watch->never_rests;

	VECTOR_EACH(process, &watch->tasks->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			goes_on |= look_at(watch, *thread, now_ns);
	alarm->due_ns = goes_on ? now_ns + PATIENCE_NS : 0;
	if (goes_on)
		timers_add(&watch->tasks->timers, alarm);
}

static void set_alarm(struct block_watch *watch, uint64_t due_ns)
{
	if (watch->alarm.due_ns)
		return;
	watch->alarm = (struct alarm){ .ring = ring, .due_ns = due_ns };
	timers_add(&watch->tasks->timers, &watch->alarm);
}

void block_watch_add(struct block_watch *watch, struct thread *thread)
{
	struct thread_call *call = &probe_thread(thread)->call;

	call->blocks_at_ns =
		(call->logged ? call->logged->timestamp : clock_now_ns(CLOCK_MONOTONIC)) +
		PATIENCE_NS;
	set_alarm(watch, call->blocks_at_ns);
}

void block_watch_keep_looking(struct block_watch *watch)
{
	watch->never_rests = true;
	set_alarm(watch, clock_now_ns(CLOCK_MONOTONIC) + PATIENCE_NS);
}

void block_watch_deinit(struct block_watch *watch)
{
	timers_cancel(&watch->tasks->timers, &watch->alarm);
}
