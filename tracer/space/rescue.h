/*
 * tracer/space/rescue.h: lets a process survive a SIGKILL of its tracer.
 *
 * A process that does not die with the tracer is guarded before it is first patched. It gets a
 * signal handler of ours, the rescue (space/rescue/), with tables that say what has been changed
 * (task/rescue_tables.h). While the tracer lives, ptrace shows it each signal first and the handler
 * never runs. After its death, the next trap or signal enters the handler, which undoes all.
 *
 * That holds at every instant, by four rules:
 *
 *	1. A change is in the tables before it is made: rescue_sync(), task/notes.h.
 *	2. Any thread that can meet a trap catches SIGTRAP: task/virtual_signals.h.
 *	3. A stop keeps its signal until the thread is resumed: task/wait.c.
 *	4. What takes several steps is done under a checkpoint: task/notes.h.
 *
 * The rescue cannot unmap itself or the engines' memory. The next tracer does; see leftovers.h.
 */
#pragma once

#include "base/common.h"

struct error;
struct memory_call;
struct process;
struct space;
struct thread;

/*
 * Guards each process of the thread's space, unless they die with the tracer or the user takes the
 * risk. All threads must be stopped, and get checkpoints. On failure nothing is left.
 */
struct error *rescue_install(struct thread *caller);

/* Only maps it, which gives inferior calls some memory. False if the process is to have none. */
bool rescue_map(struct thread *caller);

/*
 * For an attach, with only the caller stopped: as much of the rescue as a wakeup needs, so that
 * the sleepers can be stopped safely (task/wakeup.h). The second takes it out again, if it is
 * there.
 */
void rescue_install_early(struct thread *caller);
void rescue_remove_early(struct process *process);

/* Brings the tables up to date with the undo log. False if there is no room for that. */
bool rescue_sync(struct space *space);

void rescue_fork(struct space *child, const struct space *original);

/* At the first stop of a new thread or process. */
void rescue_start_thread(struct thread *thread);

/* At a hook: moves the rescue if the call needs its place. False if it cannot. */
bool rescue_make_way(struct thread *thread, const struct memory_call *call);

/* Unmaps it, once no process is guarded. */
void rescue_remove(struct thread *caller);
