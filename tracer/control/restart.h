/* tracer/control/restart.h: no system call fails with EINTR just because its thread is traced. */
#pragma once

struct thread;

/* At a quiet stop. */
void restart_interrupted_call(struct thread *thread);

/* At a signal stop: a call that we were about to restart may be meant to fail after all. */
void restart_withdraw(struct thread *thread);

/* Before a detach, after which we cannot end a restarted call, on time or for a handler. */
void restart_before_detach(struct thread *thread);
