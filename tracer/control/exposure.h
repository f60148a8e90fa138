/* tracer/control/exposure.h: the order in which to seize threads, and to let them go. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct pid_list;
struct process;

/* Whether the thread sleeps in a call that any signal makes fail. */
bool exposure_is_high(pid_t tid);

/* Puts first the threads that should be seized first and let go last. */
void exposure_sort(const struct process *process, struct pid_list *tids);
