/* tracer/run/lifecycle.h: threads and processes are born, run new programs, and die. */
#pragma once

struct thread;

/* The thread has made a thread or a process. */
void lifecycle_on_birth(struct thread *parent);

/* A newborn thread's first stop. */
void lifecycle_on_start(struct thread *thread);

/* Returns the thread that ran exec, which need not be the one whose ID wait() gave. */
struct thread *lifecycle_on_exec(struct thread *waited);

/* The first interrupt stop after an exec. */
void lifecycle_on_new_image(struct thread *thread);

/* The thread's last stop, with its memory still there. It may belong to no process yet. */
void lifecycle_on_exiting(struct thread *thread);

void lifecycle_on_death(struct thread *thread);
