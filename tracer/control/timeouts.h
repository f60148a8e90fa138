/* tracer/control/timeouts.h: the system calls that the kernel does not restart after a stop. */
#pragma once

#include "base/common.h"

struct syscall_request;
struct thread;

struct timeout {
	uint64_t length_ns; /* 0 if the call waits for ever */
	int64_t result;     /* what it returns when the time is up */
};

/* False unless this is such a call, and running it again does no harm. */
bool timeout_of_call(struct thread *thread, const struct syscall_request *request,
		     struct timeout *out);

enum fragility { ALWAYS_RESTARTED, FAILS_ON_TIMED_SOCKET, ALWAYS_FAILS };

/* What the kernel does with a sleeping call when its thread has to stop. */
enum fragility timeout_fragility(long number);

/* Changes the request to wait this long instead. False if its timeout is not an argument. */
bool timeout_shorten(struct thread *thread, struct syscall_request *request, uint64_t length_ns);
