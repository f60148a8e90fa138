/*
 * tracer/task/signal_routing.h: a signal for the process goes to the thread that it would untraced.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct process;
struct thread;

/* Whether the signal is known to have been sent to the whole process, not to one thread. */
bool routing_is_for_process(const struct process *process, const siginfo_t *info);

/* SIGCHLD is addressed to the thread that made the child. */
void routing_note_child(struct thread *parent, pid_t child);

/* Sends a stopped thread a signal that is to arrive with this siginfo. */
bool routing_send(struct thread *thread, const siginfo_t *info);

/* The same for the signal that `thread` is stopped for, which then has it no more. */
bool routing_pass_on(struct thread *thread, struct thread *recipient, const siginfo_t *info);

/* At a signal stop. True if the signal has been sent on, and is not to be delivered here. */
bool routing_forward(struct thread *thread, const siginfo_t *info);

/* First thing at a signal stop. If the signal is one that we sent on, makes it what it was. */
void routing_receive(struct thread *thread, siginfo_t *info);
