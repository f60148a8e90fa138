#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/os/descriptors.h"
#include "tracer/os/watchpoint.h"

#ifdef PERF_ATTR_SIZE_VER7
static int open_event(pid_t tid, struct watchpoint point)
{
	struct perf_event_attr event = {
		.size = sizeof event,
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = point.kind == WATCH_WRITE ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
		.bp_addr = point.address,
		.bp_len = point.size,
		.sample_period = 1,
		.exclude_kernel = true,
		.exclude_hv = true,
		.sigtrap = true,
		.sig_data = WATCH_EVENT_MARK,
		.remove_on_exec = true,
	};

	return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
#else /* the headers are older than events that raise SIGTRAP */
static int open_event(UNUSED pid_t tid, UNUSED struct watchpoint point)
{
	errno = ENOSYS;
	return -1;
}
#endif

int watch_event_open(pid_t tid, struct watchpoint point)
{
	int fd = open_event(tid, point);

	if (fd < 0 || descriptor_may_be_kept(fd))
		return fd;
	close(fd);
	errno = EMFILE;
	return -1;
}

uint64_t watch_event_count_hits(int fd)
{
	uint64_t count;

	return read(fd, &count, sizeof count) == sizeof count ? count : 0;
}
