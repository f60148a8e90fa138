/*
 * tracer/task/thread_state.h: what a thread is doing. Only thread_state.c changes it.
 *
 *	         waitid() tells of a stop              its turn comes
 *	RUNNING ---------------------------> QUEUED ------------------> STOPPED
 *	  ^  ^                                  ^                        | | |
 *	  |  |                                  +---- is put off --------+ | |
 *	  |  +------------------------------------- is resumed ------------+ |
 *	  |                                                                  |
 *	  +--- inferior call, detach --- HELD <--- its process is stopping --+
 *	                                   +------ its process resumes ----> STOPPED
 *
 * SIGKILL ends any ptrace-stop, so a thread can become QUEUED from every state.
 */
#pragma once

#include "tracer/task/stop.h"

enum thread_state {
	THREAD_RUNNING, /* resumed, and not heard from since; it may well be asleep */
	THREAD_QUEUED,  /* it has stopped or died, and that wait event has yet to be handled */
	THREAD_STOPPED, /* the tracer is at work on it, and resumes it afterwards */
	THREAD_HELD,    /* it stays stopped until its whole process is resumed or let go */
};

/* NEWBORN -> LIVE -> EXITING, though a newborn can be killed, and exec brings one back to life. */
enum thread_life {
	LIFE_LIVE,
	LIFE_NEWBORN, /* until its first interrupt stop */
	LIFE_EXITING, /* it runs no more of the program's code */
};

/*
 * A sleep that PTRACE_INTERRUPT cannot end. The thread runs no code before its next stop, so
 * nobody has to wait for that stop. The mark stays until it has been handled.
 */
enum thread_blockage {
	BLOCK_NONE,
	BLOCK_VFORK,
	BLOCK_STUCK, /* state D for a long time: on a file server that hangs, say */
};

/* Zeroed, it is that of a thread that has just been seized. */
struct thread_status {
	enum thread_state state;
	enum thread_life life;
	enum thread_blockage block;
	bool is_group_stopped; /* by SIGSTOP or the like, until SIGCONT */
	struct stop stop;      /* the latest */

	/* A stop that is resumed at once counts as one, but is not dispatched to a handler. */
	uint64_t stop_count;
	bool has_been_dispatched;
};

/* The arrows of the picture. */
void status_on_wait_event(struct thread_status *status, struct stop stop);
void status_on_turn(struct thread_status *status);
void status_on_put_off(struct thread_status *status);
void status_on_resume(struct thread_status *status);
void status_on_hold(struct thread_status *status);
void status_on_unhold(struct thread_status *status);

/* The thread is STOPPED without a turn, to be resumed at once. A group stop is not noted. */
void status_on_pass_through(struct thread_status *status);

/* The thread has run exec, which waitid() has told of under another ID. It is STOPPED there. */
void status_on_exec(struct thread_status *status, struct stop stop);

void status_on_birth(struct thread_status *status);
void status_on_start(struct thread_status *status);
void status_on_exit(struct thread_status *status);

/* A running thread has been found in state D. */
void status_on_stuck(struct thread_status *status);

/* Whenever a wait event is dispatched: any earlier block is over, and vfork begins one. */
void status_on_dispatch(struct thread_status *status);
