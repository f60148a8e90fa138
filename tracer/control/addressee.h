/* tracer/control/addressee.h: a signal for the process goes to the thread that it would untraced.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct thread;

/* Sends a stopped thread a signal that is to arrive with this siginfo. */
bool addressee_send(struct thread *thread, const siginfo_t *info);

/* At a signal stop. True if the signal has been sent on, and is not to be delivered here. */
bool addressee_forward(struct thread *thread, const siginfo_t *info);

/* First thing at a signal stop. If the signal is one that we sent on, makes it what it was. */
void addressee_receive(struct thread *thread, siginfo_t *info);
