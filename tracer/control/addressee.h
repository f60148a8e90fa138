/* tracer/control/addressee.h: a signal for the process goes to the thread that it would untraced.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct process;
struct thread;

/* Whether the signal is known to have been sent to the whole process, not to one thread. */
bool addressee_is_process(const struct process *process, const siginfo_t *info);

/* SIGCHLD is addressed to the thread that made the child. */
void addressee_note_child(struct thread *parent, pid_t child);

/* Sends a stopped thread a signal that is to arrive with this siginfo. */
bool addressee_send(struct thread *thread, const siginfo_t *info);

/* At a signal stop. True if the signal has been sent on, and is not to be delivered here. */
bool addressee_forward(struct thread *thread, const siginfo_t *info);

/* First thing at a signal stop. If the signal is one that we sent on, makes it what it was. */
void addressee_receive(struct thread *thread, siginfo_t *info);
