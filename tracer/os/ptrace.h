/*
 * tracer/os/ptrace.h: the requests of ptrace(2), each with the types that it really takes.
 *
 * All but the first three need a thread that is in a ptrace-stop. Such a thread can still be killed
 * at any moment, and every request then fails. That is no error, because waitpid() will tell of the
 * death, so a failure is passed on only as "no answer".
 */
#pragma once

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "base/common.h"

/* Every thread that we trace stops at its forks, clones, exec and exit. */
enum {
	TRACE_OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
			PTRACE_O_TRACEVFORK | PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACEEXEC |
			PTRACE_O_TRACEEXIT
};

/* Attaches to a thread and leaves it running. On failure, errno says why. */
bool ptrace_seize(pid_t tid, unsigned long options);

/* Makes the thread stop soon. If it is in a ptrace-stop, that happens when it is resumed. */
bool ptrace_interrupt(pid_t tid);

/* As waitpid(), for any thread if the ID is 0, but it takes WNOWAIT too. */
pid_t ptrace_wait(pid_t tid, int flags, int *status);

bool ptrace_set_options(pid_t tid, unsigned long options);

/* The request is PTRACE_CONT, _SYSCALL, _SYSEMU, _SINGLESTEP or _LISTEN. Signal 0 is none. */
void ptrace_resume(pid_t tid, int request, int signal);
const char *ptrace_request_name(int request);

bool ptrace_detach(pid_t tid);

/* What the event of the present stop comes with: a child's ID, a former ID or a wait status. */
unsigned long ptrace_event_message(pid_t tid);

bool ptrace_get_syscall_info(pid_t tid, struct __ptrace_syscall_info *out);

/* Whether the thread has turned on Syscall User Dispatch. Linux tells since 6.4. */
bool ptrace_dispatches_syscalls(pid_t tid);

/* A set is named by its ELF note type, such as NT_PRSTATUS. Getting one sets iov_len. */
bool ptrace_get_register_set(pid_t tid, unsigned set, struct iovec *out);
bool ptrace_set_register_set(pid_t tid, unsigned set, struct iovec *contents);

/* Bit N - 1 of a mask stands for signal N. */
bool ptrace_get_signal_mask(pid_t tid, uint64_t *mask);
void ptrace_set_signal_mask(pid_t tid, uint64_t mask);

/* The siginfo of the signal for which the thread has stopped. */
bool ptrace_get_signal_info(pid_t tid, siginfo_t *info);
void ptrace_set_signal_info(pid_t tid, const siginfo_t *info);

/* Whether this signal is pending for this very thread, and not for its process. */
bool ptrace_signal_is_queued(pid_t tid, int signal);

/* Whether any signal is pending for the thread or its process, blocked or not. */
bool ptrace_has_queued_signals(pid_t tid);
