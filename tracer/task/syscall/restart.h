/*
 * tracer/task/syscall/restart.h: no system call fails with EINTR just because its thread is traced.
 */
#pragma once

struct thread;

/* At an interrupt stop. */
void restart_interrupted_call(struct thread *thread);

/* Asks for an interrupt stop that can wait, as for a sample: some calls get to end first. */
void restart_ask_for_stop(struct thread *thread);

/* At a signal stop: a call that we were about to restart may be meant to fail after all. */
void restart_withdraw(struct thread *thread);

/* Before a detach, after which we cannot end a restarted call, on time or for a handler. */
void restart_before_detach(struct thread *thread);
