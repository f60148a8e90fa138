#include "tracer/os/scheduling.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "tracer/os/descriptors.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"

int scheduling_niceness(int policy, int nice)
{
	if (policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE)
		return NICENESS_REALTIME;
	return policy == SCHED_IDLE ? NICENESS_IDLE : nice;
}

void scheduling_files_init(struct scheduling_files *files, pid_t tid)
{
	*files = (struct scheduling_files){ tid, { -1, -1, -1 } };
}

void scheduling_files_deinit(struct scheduling_files *files)
{
	for (size_t i = 0; i < SCHEDULING_FILES; i++)
		if (files->fds[i] >= 0)
			close(files->fds[i]);
}

/*
 * Reads the start of a file, as a string. To keep these open is a luxury, so the times get only the
 * lower half of the descriptors. The others, which an idle thread does not need, get an eighth.
 */
static bool read_start(struct scheduling_files *files, enum scheduling_file file, char *text,
		       size_t size)
{
	static const char *const names[SCHEDULING_FILES] = { "schedstat", "stat", "sched" };
	int fd = files->fds[file];

	if (fd < 0) {
		char path[64]; /* not allocated: only the main thread may call fatal() */

		snprintf(path, sizeof path, "/proc/%d/task/%d/%s", files->tid, files->tid,
			 names[file]);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd >= 0 && descriptor_may_be_kept((file == SCHEDULING_TIMES ? 2 : 8) * fd))
			files->fds[file] = fd;
	}

	ssize_t length = pread(fd, text, size - 1, 0);
	if (fd != files->fds[file])
		close(fd);
	text[GREATER(length, 0)] = '\0';
	return length > 0;
}

struct scheduler_times scheduling_times(struct scheduling_files *files)
{
	struct scheduler_times times = { 0 };
	char line[64], *rest;

	if (!read_start(files, SCHEDULING_TIMES, line, sizeof line))
		return (struct scheduler_times){ .cpu_ns = task_cpu_time_ns(files->tid) };
	times.cpu_ns = strtoull(line, &rest, 10);
	times.waited_ns = strtoull(rest, &rest, 10);
	times.turns = strtoull(rest, NULL, 10);
	return times;
}

void scheduling_read_state(struct scheduling_files *files, struct scheduling *state)
{
	uint64_t fields[STAT_FIELD_COUNT];
	char line[2048];

	read_start(files, SCHEDULING_STATE, line, sizeof line);
	task_stat_parse(line, fields);
	*state = (struct scheduling){
		.times = state->times,
		.is_asleep = fields[STAT_STATE] == 'S',
		.is_runnable = fields[STAT_STATE] == 'R',
		.niceness = scheduling_niceness((int)fields[STAT_POLICY], (int)fields[STAT_NICE]),
		.cpu = (int)fields[STAT_CPU],
		.system_ns = LESSER(ticks_to_ns(2 * fields[STAT_SYSTEM_TICKS] + 1) / 2,
				    state->times.cpu_ns),
		.page_faults = fields[STAT_MINOR_FAULTS],
	};
}

/* Most threads of a large program are idle, and cost one short read here. */
bool scheduling_update(struct scheduling_files *files, struct scheduling *state)
{
	struct scheduler_times times = scheduling_times(files);
	bool has_run = times.turns != state->times.turns || times.cpu_ns != state->times.cpu_ns;

	if (!has_run && times.turns)
		return false;
	state->times = times;
	scheduling_read_state(files, state);
	return true;
}

/* The line is "se.exec_start : MILLISECONDS.NANOSECONDS", the first below the heading. */
uint64_t scheduling_switch_time_ns(struct scheduling_files *files)
{
	char text[512], *rest;

	read_start(files, SCHEDULING_CLOCK, text, sizeof text);

	const char *line = strstr(text, "-\nse.exec_start  ");
	const char *colon = line ? strchr(line, ':') : NULL;
	if (!colon)
		return 0;

	uint64_t ms = strtoull(colon + 1, &rest, 10);
	return *rest == '.' ? ms * NS_PER_MS + strtoull(rest + 1, NULL, 10) : 0;
}

struct context_switches scheduling_switches(pid_t tid)
{
	AUTO_BUFFER struct buffer status = { 0 };

	procfs_read(tid, "status", &status);

	const char *text = buffer_text(&status);
	uint64_t waits = strtoull(procfs_field(text, "voluntary_ctxt_switches"), NULL, 10);
	uint64_t preemptions = strtoull(procfs_field(text, "nonvoluntary_ctxt_switches"), NULL, 10);
	return (struct context_switches){ waits + preemptions, preemptions };
}
