/* tracer/task/process.h: a process that the tracer holds. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "tracer/task/filter.h"
#include "tracer/task/sigtrap.h"

struct vm;
struct thread;
struct tasks;

enum process_role {
	ROLE_COMMAND,    /* started by us, and killed when tracing ends */
	ROLE_ATTACHED,   /* given with -p; the run lasts as long as it does */
	ROLE_DESCENDANT, /* followed; likewise */
	ROLE_GUEST,      /* named in a description or found by a search; its end changes nothing */
	ROLE_VM_SHARER,  /* fires no probes: it is held only because it runs in patched memory */
};

/*
 * What is being done with a process as a whole. Only process.c changes it.
 *
 *	UNATTACHED <--> STOPPING <--> RUNNING
 *	                   |           |   ^
 *	                   v           v   | it has our seccomp filter, and so is retained
 *	                   +--------> LEAVING ---> destroyed
 *	                                 |
 *	                                 +--> DISMISSED, if it is a command
 */
enum process_state {
	PROCESS_UNATTACHED, /* it runs free while its probes are prepared; we hold no thread */
	PROCESS_RUNNING,
	PROCESS_STOPPING,  /* each thread goes on to its next interrupt stop and stays there */
	PROCESS_LEAVING,   /* likewise, and once all are there it is let go */
	PROCESS_DISMISSED, /* a command that was killed or let go: only its end is still to come */
};

struct process {
	struct tasks *tasks;
	pid_t pid;
	pid_t lineage; /* another pid that it answers to in descriptions: that of $target, say */
	uint64_t start_ticks; /* if unattached: tells it from a later process with the same ID */
	enum process_role role;
	enum process_state state;
	VECTOR(struct thread *) threads;
	struct vm *vm;
	bool image_is_new; /* it has just run exec, and is set up at its next interrupt stop */

	const char *trap_refusal;  /* while it is being stopped for process_refuse_traps() */
	uint64_t hold_deadline_ns; /* see world_excuse_stuck_threads() */
	uint64_t detach_due_ns;    /* how long the others wait for a thread in vfork to be let go */
	pid_t debuggee;            /* the process that it is about to trace; see debugger.c */

	/* The rescue would run in it if the tracer died; see virtual_signals.h. */
	bool is_guarded;

	/* The program's own, for SIGTRAP and for the signals whose actions are wrapped. */
	struct signal_action actions[LAST_SIGNAL + 1];
	struct filtering filtering;
	bool is_retained; /* it would have been let go but for its filter, and fires no probes */
};

/* The tracer owns it. It has no threads and no address space yet. */
struct process *process_create(struct tasks *tasks, pid_t pid, enum process_role role);
void process_destroy(struct process *process);

/* A thread that has not exited, through which /proc shows the process; NULL if there is none. */
struct thread *process_live_thread(const struct process *process);

/* Whether its probes fire. */
bool process_is_traced(const struct process *process);

/* Whether we want it for its own sake, and will go on doing so. */
bool process_is_target(const struct process *process);

/* Whether the kernel kills it if the tracer is killed: a command, or a descendant of one. */
bool process_dies_with_tracer(const struct process *process);

/*
 * Stops the world for longer than one stop. thread_resume() takes each thread on to an interrupt
 * stop and holds it there, so the event loop has to run until process_is_stopped().
 */
void process_hold(struct process *process);
bool process_is_being_held(const struct process *process);
bool process_is_stopped(const struct process *process);
void process_resume(struct process *process);

/* Sets it on its way out. The event loop lets it go once its threads are held. */
void process_start_leaving(struct process *process);

/* The same for all processes of its VM, unless it is there only because it shares that. */
void process_release(struct process *process);

/* Likewise, for a process that cannot be traced on without harm. The user is told why. */
void process_release_because(struct process *process, const char *reason);

/*
 * For a process that can keep no traps without harm. If the script needs none, it is stopped, loses
 * them, and is traced on; otherwise it is let go.
 */
void process_refuse_traps(struct process *process, const char *reason);

/* Its traps are gone, by that or by an exec, and it goes on. */
void process_end_refusal(struct process *process);

/* It has no threads here, and runs free until process_begin_attach(). */
void process_set_unattached(struct process *process);

/* Each thread that joins it from now on is held at its first interrupt stop. */
void process_begin_attach(struct process *process);

/* A newborn that is not wanted is let go at its first stop. */
void process_leave_at_birth(struct process *process);

/* In place of a detach, for a process that cannot run without us. It goes on, untraced. */
void process_retain(struct process *process);

/* For a command that has been killed or let go. */
void process_dismiss(struct process *process);
