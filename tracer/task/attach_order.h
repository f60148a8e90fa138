/* tracer/task/attach_order.h: ignored signals, which wake a sleeper only because we trace it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct pid_list;
struct process;
struct thread;

/* Whether the thread sleeps in a call that any signal makes fail. */
bool attach_order_is_urgent(pid_t tid);

/* Puts first the threads that should be seized first and let go last. */
void attach_order_sort(const struct process *process, struct pid_list *tids);

/* A signal for the whole process has been delivered, and has had no effect. */
void ignored_signals_note(const struct process *process);

/* Whether the thread has to stop at its next system call, because such signals are coming. */
bool ignored_signals_call_for_watch(const struct thread *thread);
