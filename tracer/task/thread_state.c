#include "tracer/task/thread_state.h"

#include "tracer/task/stop.h"

void status_on_wait_event(struct thread_status *status, struct stop stop)
{
	status->state = THREAD_QUEUED;
	status->stop = stop;
	status->stop_count++;
}

void status_on_turn(struct thread_status *status)
{
	status->state = THREAD_STOPPED;
	if (status->stop.kind == STOP_INTERRUPT)
		status->is_group_stopped = status->stop.is_group_stop;
}

void status_on_pass_through(struct thread_status *status)
{
	status->state = THREAD_STOPPED;
}

void status_on_put_off(struct thread_status *status)
{
	status->state = THREAD_QUEUED;
}

void status_on_resume(struct thread_status *status)
{
	status->state = THREAD_RUNNING;
}

/* One that has been killed meanwhile must still have its death handled. */
void status_on_hold(struct thread_status *status)
{
	if (status->state == THREAD_STOPPED)
		status->state = THREAD_HELD;
}

void status_on_unhold(struct thread_status *status)
{
	if (status->state == THREAD_HELD)
		status->state = THREAD_STOPPED;
}

void status_on_exec(struct thread_status *status, struct stop stop)
{
	status->state = THREAD_STOPPED;
	status->life = LIFE_LIVE;
	status->stop = stop;
}

void status_on_birth(struct thread_status *status)
{
	status->life = LIFE_NEWBORN;
}

void status_on_start(struct thread_status *status)
{
	if (status->life == LIFE_NEWBORN)
		status->life = LIFE_LIVE;
}

void status_on_exit(struct thread_status *status)
{
	status->life = LIFE_EXITING;
}

void status_on_stuck(struct thread_status *status)
{
	if (status->state == THREAD_RUNNING)
		status->block = BLOCK_STUCK;
}

void status_on_dispatch(struct thread_status *status)
{
	status->block = status->stop.kind == STOP_VFORK ? BLOCK_VFORK : BLOCK_NONE;
	status->has_been_dispatched = true;
}
