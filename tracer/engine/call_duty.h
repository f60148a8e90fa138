/* tracer/engine/call_duty.h: what the hook on a system call has to do. The agent includes this
 * file. */
#pragma once

#include <sys/syscall.h>

#include "tracer/task/syscall/set.h"

/* A call with none of these needs no hook. */
enum call_duty {
	DUTY_FILTER = 1 << 0, /* by its arguments it may concern the tracer */
	DUTY_STOP = 1 << 1,   /* the tracer has to see it begin and end */

	/* The same, but the agent can see to it instead. The last comes with the first. */
	DUTY_FOLLOW = 1 << 2,
	DUTY_REDO = 1 << 3, /* tracing may make it fail with EINTR and bring no stop */
};

static inline bool syscall_writes(long number)
{
	return number == SYS_write || number == SYS_writev;
}
