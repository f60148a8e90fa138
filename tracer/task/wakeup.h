/*
 * tracer/task/wakeup.h: stopping a thread in a call such as epoll_wait(), which then fails.
 *
 * The tracer makes it run again (syscall/restart.c), but may be killed before it has. So a wakeup,
 * a signal of ours, is sent ahead of the interrupt. A living tracer takes that back once it has
 * mended the call; otherwise the rescue's handler gets it, and mends the call instead.
 */
#pragma once

#include <signal.h>

#include "base/common.h"

struct thread;

/* Before a thread is interrupted. It does nothing unless WAKE_SIGNAL is wrapped. */
void wakeup_send_if_unrestartable(struct thread *thread);

/* At an interrupt stop, which then has to be put off. */
bool wakeup_is_pending(const struct thread *thread);

/* At a signal stop. True if it is for a wakeup, and needs no more. */
bool wakeup_take_back(struct thread *thread, const siginfo_t *info);

/* At an interrupt stop of a thread that may be let go: takes back one that it has come to block. */
void wakeup_withdraw(struct thread *thread);
