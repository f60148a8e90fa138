/* tracer/task/stop.h: a wait status, decoded. The kinds are the ptrace-stops of ptrace(2). */
#pragma once

#include "base/common.h"

enum stop_kind {
	STOP_DEATH,   /* no stop at all: the thread is gone */
	STOP_SIGNAL,  /* a signal is about to be delivered; our traps come as SIGTRAP */
	STOP_SYSCALL, /* at the entry or the exit of a system call */
	STOP_SECCOMP, /* at the entry of a call that our filter picks out; see filter.h */

	/*
	 * The stop that PTRACE_INTERRUPT brings, and job control too. No signal is being delivered,
	 * no system call is half done and no trap is pending, so the thread can be moved, made to
	 * run an inferior call, or let go.
	 */
	STOP_INTERRUPT,

	STOP_CLONE,      /* it has made a thread or a process */
	STOP_VFORK,      /* likewise, and it will sleep until the child runs exec or exits */
	STOP_VFORK_DONE, /* that sleep is over */
	STOP_EXEC,
	STOP_EXIT, /* its last stop, with its memory still there */
};

struct stop {
	enum stop_kind kind;
	int signal;         /* at STOP_SIGNAL */
	bool is_group_stop; /* at STOP_INTERRUPT: SIGSTOP or the like has stopped the process */
	int si_code;        /* what PTRACE_GETSIGINFO shows for as long as an event's stop lasts */
	int exit_status;    /* at STOP_DEATH, for WIFEXITED() and its kin */
};

struct stop stop_decode(int wait_status);
