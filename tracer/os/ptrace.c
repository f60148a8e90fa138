#include "tracer/os/ptrace.h"

#include <sys/wait.h>

enum { GET_SYSCALL_USER_DISPATCH_CONFIG = 0x4211 }; /* older headers lack it */

bool ptrace_seize(pid_t tid, unsigned long options)
{
	return ptrace(PTRACE_SEIZE, tid, 0, options) == 0;
}

bool ptrace_interrupt(pid_t tid)
{
	return ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0;
}

pid_t ptrace_wait(pid_t tid, int flags, int *status)
{
	siginfo_t info = { 0 };

	if (waitid(tid ? P_PID : P_ALL, tid, &info, WEXITED | __WALL | flags) < 0)
		return -1;
	if (info.si_code == CLD_EXITED)
		*status = W_EXITCODE(info.si_status, 0);
	else if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED)
		*status = info.si_status | (info.si_code == CLD_DUMPED ? WCOREFLAG : 0);
	else
		*status = W_STOPCODE(info.si_status);
	return info.si_pid;
}

bool ptrace_set_options(pid_t tid, unsigned long options)
{
	return ptrace(PTRACE_SETOPTIONS, tid, 0, options) == 0;
}

void ptrace_resume(pid_t tid, int request, int signal)
{
	ptrace(request, tid, 0, (long)signal);
}

const char *ptrace_request_name(int request)
{
	switch (request) {
	case PTRACE_SYSCALL:
		return "PTRACE_SYSCALL";
	case PTRACE_SYSEMU:
		return "PTRACE_SYSEMU";
	case PTRACE_SINGLESTEP:
		return "PTRACE_SINGLESTEP";
	case PTRACE_LISTEN:
		return "PTRACE_LISTEN";
	default:
		return "PTRACE_CONT";
	}
}

bool ptrace_detach(pid_t tid)
{
	return ptrace(PTRACE_DETACH, tid, 0, 0) == 0;
}

unsigned long ptrace_event_message(pid_t tid)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
	return message;
}

bool ptrace_get_syscall_info(pid_t tid, struct __ptrace_syscall_info *out)
{
	*out = (struct __ptrace_syscall_info){ 0 };
	return ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof *out, out) >= 0;
}

bool ptrace_dispatches_syscalls(pid_t tid)
{
	struct {
		uint64_t mode, selector, offset, length;
	} dispatch = { 0 };

	ptrace((int)GET_SYSCALL_USER_DISPATCH_CONFIG, tid, sizeof dispatch, &dispatch);
	return dispatch.mode != 0;
}

bool ptrace_get_register_set(pid_t tid, unsigned set, struct iovec *out)
{
	return ptrace(PTRACE_GETREGSET, tid, (long)set, out) == 0;
}

bool ptrace_set_register_set(pid_t tid, unsigned set, struct iovec *contents)
{
	return ptrace(PTRACE_SETREGSET, tid, (long)set, contents) == 0;
}

bool ptrace_get_signal_mask(pid_t tid, uint64_t *mask)
{
	return ptrace(PTRACE_GETSIGMASK, tid, sizeof *mask, mask) == 0;
}

void ptrace_set_signal_mask(pid_t tid, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

bool ptrace_get_signal_info(pid_t tid, siginfo_t *info)
{
	return ptrace(PTRACE_GETSIGINFO, tid, 0, info) == 0;
}

void ptrace_set_signal_info(pid_t tid, const siginfo_t *info)
{
	ptrace(PTRACE_SETSIGINFO, tid, 0, info);
}

bool ptrace_signal_is_queued(pid_t tid, int signal)
{
	siginfo_t infos[16];
	struct __ptrace_peeksiginfo_args range = { .nr = COUNT_OF(infos) };

	for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, infos)) > 0;) {
		for (long i = 0; i < count; i++)
			if (infos[i].si_signo == signal)
				return true;
		range.off += count;
	}
	return false;
}

static bool queue_has_signals(pid_t tid, uint32_t queue)
{
	struct __ptrace_peeksiginfo_args first = { .flags = queue, .nr = 1 };
	siginfo_t info;

	return ptrace(PTRACE_PEEKSIGINFO, tid, &first, &info) > 0;
}

bool ptrace_has_queued_signals(pid_t tid)
{
	return queue_has_signals(tid, 0) || queue_has_signals(tid, PTRACE_PEEKSIGINFO_SHARED);
}
