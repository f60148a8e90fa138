/* tracer/task/attach_order.h: the order in which threads are seized and let go. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct pid_list;
struct process;

/* Whether the thread sleeps in a call that any signal makes fail. */
bool attach_order_is_urgent(pid_t tid);

/* Puts first the threads that should be seized first and let go last. */
void attach_order_sort(const struct process *process, struct pid_list *tids);
