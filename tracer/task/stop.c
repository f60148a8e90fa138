/*
 * The wait status of a ptrace-stop has three bytes, from the highest:
 *
 *	event (PTRACE_EVENT_*, or 0)  |  signal  |  0x7f
 */
#include "tracer/task/stop.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSCALL_STOP_SIGNAL = SIGTRAP | 0x80 }; /* under PTRACE_O_TRACESYSGOOD */

static enum stop_kind kind_of(int event, int signal)
{
	switch (event) {
	case PTRACE_EVENT_STOP:
		return STOP_INTERRUPT;
	case PTRACE_EVENT_CLONE:
	case PTRACE_EVENT_FORK:
		return STOP_CLONE;
	case PTRACE_EVENT_VFORK:
		return STOP_VFORK;
	case PTRACE_EVENT_VFORK_DONE:
		return STOP_VFORK_DONE;
	case PTRACE_EVENT_EXEC:
		return STOP_EXEC;
	case PTRACE_EVENT_SECCOMP:
		return STOP_SECCOMP;
	case PTRACE_EVENT_EXIT:
		return STOP_EXIT;
	default:
		return signal == SYSCALL_STOP_SIGNAL ? STOP_SYSCALL : STOP_SIGNAL;
	}
}

struct stop stop_decode(int wait_status)
{
	if (!WIFSTOPPED(wait_status))
		return (struct stop){ .kind = STOP_DEATH, .exit_status = wait_status };

	int signal = WSTOPSIG(wait_status);
	enum stop_kind kind = kind_of(wait_status >> 16, signal);
	return (struct stop){
		.kind = kind,
		.signal = kind == STOP_SIGNAL ? signal : 0,
		.is_group_stop = kind == STOP_INTERRUPT && signal != SIGTRAP,
		.si_code = wait_status >> 8,
	};
}
