/* tracer/task/attach_order.h: the order in which threads are seized and let go. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "tracer/task/syscall/timeouts.h"

struct pid_list;
struct process;

/* A thread as one look at /proc has shown it. */
struct ranked_thread {
	pid_t tid;
	enum fragility fragility; /* of the call that it sleeps in */
	bool is_in_call;
	bool attracts_signals; /* those for the whole process may be addressed to it */
};

struct attach_order {
	VECTOR_FIELDS(struct ranked_thread);
};

/* Puts first the threads that should be seized first and let go last. */
void attach_order_rank(struct attach_order *order, const struct process *process,
		       const struct pid_list *tids);

/* The thread that can be stopped alone with the least risk to the calls of all; or NULL. */
const struct ranked_thread *attach_order_choose_caller(const struct attach_order *order);
