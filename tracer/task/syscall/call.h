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
	bool watched;          /* the tracer needs to see it end, whether or not it is probed */
	bool is_next;          /* a hook has seen that the thread is about to make a call */
	uint64_t displacement; /* what has been added to the pc; see displaced_call.h */
	bool clears_actions;   /* it is a clone3() with CLONE_CLEAR_SIGHAND, or has come of one */
	bool remaps;           /* the engines await the end of this very call; see engine/remap.c */
	bool stops_at_end;     /* an interrupt stop has been put off until then */

	bool is_overridden; /* it is skipped, and gives `given_result` */
	int64_t given_result;
	int64_t interruption; /* what the kernel last returned from it, if it was cut short */

	uint64_t restart_pc;       /* where restart.c arranged that it runs again; 0 once it has */
	bool ended_by_job_control; /* its EINTR is one that it would also get untraced */
	bool ended_by_handler;     /* a handler has ended it, though it looks interrupted; see
				      recovery.c */
	struct timeout timeout;
	struct short_io short_io;

	struct signal_action new_sigtrap_action; /* if that is what it sets */

	/* Of rt_sigreturn() in a guarded process. */
	uint64_t frame_mask_address;
	bool returns_blocking_sigtrap;
};

/* At STOP_SYSCALL or STOP_SECCOMP. The first is false if the thread has been killed. */
bool syscalls_read_stop(const struct thread *thread, struct __ptrace_syscall_info *out);
void syscalls_on_stop(struct thread *thread, const struct __ptrace_syscall_info *info);

/* The thread has been found in this call. Does nothing if its entry was seen. */
void syscalls_adopt_call(struct thread *thread, const struct syscall_request *request);

/* In place of the stops of a call that another has seen begin. The time is 0 if it is not known. */
void syscalls_adopt_running_call(struct thread *thread, const struct syscall_request *request,
				 uint64_t began_ns);
void syscalls_on_exit(struct thread *thread, int64_t result);

/* The call that the thread is in, if any, is over, and this is what the program sees. */
void syscalls_end_call(struct thread *thread, int64_t result);

/* At the entry stop: the call is not made, and the program sees this result. */
void syscalls_override(struct thread *thread, int64_t result);

/* For a result at an exit stop. */
bool syscalls_result_means_interrupted(int64_t result);

/* The system call instruction just before the thread's pc; 0 if there is none, or it is patched. */
uint64_t syscalls_own_instruction(struct thread *thread);

/* An inferior call, by that instruction if possible: at an attach no other is known yet. */
int64_t syscalls_make_inferior(struct thread *thread, const struct syscall_request *request);
