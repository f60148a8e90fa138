/*
 * tracer/task/syscall/timeouts.h: a system call that is run again still ends when its time is up.
 */
#pragma once

#include "tracer/os/timers.h"

struct syscall_request;
struct thread;

enum timeout_state {
	TIMEOUT_NOT_ASKED,
	TIMEOUT_ABSENT,
	TIMEOUT_HIDDEN, /* there may be one, which only the kernel knows */
	TIMEOUT_RUNNING,
	TIMEOUT_EXPIRED,
};

/* Of the call that a thread is in. */
struct timeout {
	enum timeout_state state;
	uint64_t began_ns; /* 0 if its entry was not seen */
	uint64_t length_ns;
	struct alarm alarm;
};

/* At an interrupt stop in a timed or partial call: has the thread stopped when the time is up. */
void timeout_watch(struct thread *thread);

/* The call's time starts again from now. */
void timeout_renew(struct thread *thread);

void timeout_forget(struct thread *thread);

/* Changes the request to wait only for the time that is left. False if that is not an argument. */
bool timeout_shorten(struct thread *thread, struct syscall_request *request);

enum fragility { ALWAYS_RESTARTED, FAILS_ON_TIMED_SOCKET, ALWAYS_FAILS };

/*
 * What the kernel does with a sleeping call that has done nothing yet, when its thread has to stop.
 */
enum fragility timeout_fragility(long number);
