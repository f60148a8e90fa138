/* tracer/task/syscall/call.h: the system call that a thread is in, and its entry and exit stops. */
#pragma once

#include "tracer/task/sigtrap.h"
#include "tracer/task/syscall/short_io.h"
#include "tracer/task/syscall/timeouts.h"

struct __ptrace_syscall_info;
struct thread;

enum call_phase {
	CALL_NONE,
	CALL_RUNNING,     /* between its entry and exit stops */
	CALL_INTERRUPTED, /* cut short, but the program will not know unless a handler runs */
};

struct syscall_state {
	enum call_phase phase;
	struct syscall_request request;
	bool watched;      /* the tracer needs to see it end, whether or not it is probed */
	bool stops_at_end; /* an interrupt stop has been put off until then */

	uint64_t restart_pc;       /* where restart.c arranged that it runs again; 0 once it has */
	bool ended_by_job_control; /* its EINTR is one that it would also get untraced */
	bool ended_by_handler;     /* a handler has ended it, though it looks interrupted; see
				      recovery.c */
	struct timeout timeout;
	struct short_io short_io;

	struct signal_action new_sigtrap_action; /* if that is what it sets */
};

/* At STOP_SYSCALL or STOP_SECCOMP. The first is false if the thread has been killed. */
bool syscalls_read_stop(const struct thread *thread, struct __ptrace_syscall_info *out);
void syscalls_on_stop(struct thread *thread, const struct __ptrace_syscall_info *info);

/* The thread has been found in this call. Does nothing if its entry was seen. */
void syscalls_adopt_call(struct thread *thread, const struct syscall_request *request);

/* The call that the thread is in, if any, is over, and this is what the program sees. */
void syscalls_end_call(struct thread *thread, int64_t result);

/* For a result at an exit stop. */
bool syscalls_result_means_interrupted(int64_t result);

/* The system call instruction just before the thread's pc; 0 if there is none, or it is patched. */
uint64_t syscalls_own_instruction(struct thread *thread);

/* An inferior call, by that instruction if possible: at an attach no other is known yet. */
int64_t syscalls_make_inferior(struct thread *thread, const struct syscall_request *request);
