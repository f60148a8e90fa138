#include "tracer/os/task_stat.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/os/timers.h"

void task_stat_parse(const char *text, uint64_t fields[STAT_FIELD_COUNT])
{
	/* The second field is a name in parentheses, which may hold any character. */
	const char *blank = strrchr(text, ')');

	memset(fields, 0, STAT_FIELD_COUNT * sizeof *fields);
	for (unsigned field = STAT_STATE;
	     field < STAT_FIELD_COUNT && blank && (blank = strchr(blank + 1, ' ')); field++)
		fields[field] =
			field == STAT_STATE ? (uint64_t)blank[1] : strtoull(blank, NULL, 10);
}

/* /proc/TID/stat would add up the times of all the process's threads. */
uint64_t task_stat(pid_t tid, enum stat_field field)
{
	uint64_t fields[STAT_FIELD_COUNT];
	AUTO_BUFFER struct buffer text = { 0 };
	char name[32];

	(void)snprintf(name, sizeof name, "task/%d/stat", tid);
	procfs_read(tid, name, &text);
	task_stat_parse(buffer_text(&text), fields);
	return fields[field];
}

/* A kernel built without scheduler statistics counts in ticks only. */
uint64_t task_cpu_time_ns(pid_t tid)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (procfs_read(tid, "schedstat", &text))
		return strtoull(buffer_text(&text), NULL, 10);
	return ticks_to_ns(task_stat(tid, STAT_USER_TICKS) + task_stat(tid, STAT_SYSTEM_TICKS));
}

uint64_t task_file_number(pid_t tid, int fd, const char *key)
{
	AUTO_FREE char *name = xasprintf("fdinfo/%d", fd);
	AUTO_BUFFER struct buffer text = { 0 };

	procfs_read(tid, name, &text);
	return strtoull(procfs_field(buffer_text(&text), key), NULL, 0);
}

bool task_file_status(pid_t tid, int fd, struct stat *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", tid, fd);

	return stat(path, out) == 0;
}

void task_socket_protocol(pid_t tid, int fd, char name[TASK_PROTOCOL_SIZE])
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", tid, fd);
	ssize_t length = getxattr(path, "system.sockprotoname", name, TASK_PROTOCOL_SIZE - 1);

	name[GREATER(length, 0)] = '\0';
}

int task_duplicate_file(pid_t pid, int fd)
{
	AUTO_CLOSE int process_fd = (int)syscall(SYS_pidfd_open, pid, 0);

	return (int)syscall(SYS_pidfd_getfd, process_fd, fd, 0);
}

void task_name(pid_t tid, char name[TASK_NAME_SIZE])
{
	AUTO_BUFFER struct buffer line = { 0 };

	if (procfs_read(tid, "comm", &line) && line.length > 0)
		buffer_truncate(&line, line.length - 1);
	(void)snprintf(name, TASK_NAME_SIZE, "%s", buffer_text(&line));
}

bool task_descends_from(pid_t pid, pid_t ancestor)
{
	while (pid > 0 && pid != ancestor)
		pid = (pid_t)task_stat(pid, STAT_PPID);
	return pid > 0;
}

uint64_t ticks_to_ns(uint64_t ticks)
{
	return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* /proc says "running", or "NUMBER ARGUMENTS... SP PC", where the number is -1 for no call. */
uint64_t task_sleeping_call(pid_t tid, struct syscall_request *out)
{
	AUTO_BUFFER struct buffer text = { 0 };
	char *rest;

	procfs_read(tid, "syscall", &text);
	out->number = strtol(buffer_text(&text), &rest, 10);
	if (*rest != ' ' || out->number < 0)
		return 0;
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		out->arguments[i] = strtoull(rest, &rest, 16);
	strtoull(rest, &rest, 16);
	return strtoull(rest, &rest, 16);
}

long task_current_syscall(pid_t tid)
{
	struct syscall_request call;

	return task_sleeping_call(tid, &call) ? call.number : -1;
}
