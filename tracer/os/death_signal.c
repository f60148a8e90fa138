/*
 * When one end of a pipe is closed, the owner of the other gets a signal, if that end is O_ASYNC.
 * We hold both ends. A process that dies closes its files before the kernel detaches its tracees,
 * so the signal is pending by the time that the thread is free. That holds only if no other
 * thread of the tracer keeps them open, which takes close_range() of Linux 5.9.
 */
#include "tracer/os/death_signal.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/common.h"

enum { SYSCALL_CLOSE_RANGE = 436, UNSHARE_FIRST = 2 }; /* on every CPU; older headers lack them */

static bool close_from(unsigned first_fd, unsigned flags)
{
	return syscall(SYSCALL_CLOSE_RANGE, first_fd, UINT32_MAX, flags) == 0;
}

void death_signal_prepare_thread(void)
{
	close_from(0, UNSHARE_FIRST);
}

static bool is_open(const struct death_signal *death)
{
	return death->pipe[0] != death->pipe[1];
}

/* Either end may be closed first. */
void death_signal_aim(struct death_signal *death, pid_t tid)
{
	bool is_new = tid && !is_open(death) && close_from(UINT32_MAX, 0) &&
		      pipe2(death->pipe, O_CLOEXEC) == 0;

	for (size_t i = 0; is_open(death) && i < COUNT_OF(death->pipe); i++) {
		if (is_new) {
			fcntl(death->pipe[i], F_SETSIG, SIGTRAP);
			fcntl(death->pipe[i], F_SETFL, O_ASYNC);
		}
		fcntl(death->pipe[i], F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid });
	}
	death->tid = tid;
}

void death_signal_deinit(struct death_signal *death)
{
	death_signal_aim(death, 0);
	for (size_t i = 0; is_open(death) && i < COUNT_OF(death->pipe); i++)
		close(death->pipe[i]);
}
