/*
 * Facts about processes, threads and open files.
 *
 * Nearly all come from /proc at the moment a clause asks, since any of them can change between two
 * hits. What cannot be found out is 0, or a word in angle brackets.
 */
#include "tracer/probe/facts.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/stacks.h"
#include "tracer/probe/unwind.h"
#include "tracer/probe/virtual_time.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { KB = 1024, DEEPEST_STACK = 1 << 16 };

static pid_t firing_pid(const struct hit *hit)
{
	return hit->thread ? hit->thread->process->pid : getpid();
}

static pid_t firing_tid(const struct hit *hit)
{
	return hit->thread ? hit->thread->tid : getpid();
}

/* The ID under which /proc shows a process, whose first thread may have exited. */
static pid_t live_tid(const struct hit *hit, uint64_t pid)
{
	if ((pid_t)pid == firing_pid(hit))
		return firing_tid(hit);

	const struct process *process = tasks_find_process(hit->probes->tasks, (pid_t)pid);
	const struct thread *thread = process ? process_live_thread(process) : NULL;
	return thread ? thread->tid : (pid_t)pid;
}

/* --- Processes --- */

static uint64_t credential(pid_t tid, enum fact fact)
{
	struct task_status status;

	if (!procfs_status(tid, &status))
		return 0;
	if (fact == FACT_PROCESS_UID || fact == FACT_PROCESS_EUID)
		return fact == FACT_PROCESS_UID ? status.uid : status.euid;
	return fact == FACT_PROCESS_GID ? status.gid : status.egid;
}

/* A process's stack starts out with argc, then argv[], a NULL and envp[]. */
static uint64_t initial_stack_fact(pid_t tid, enum fact fact)
{
	uint64_t start = task_stat(tid, STAT_STACK_START);
	uint64_t count = 0;

	if (memory_copy_in(tid, start, &count, sizeof count) != sizeof count)
		return 0;
	if (fact == FACT_PROCESS_ARGC)
		return count;
	return start + sizeof count * (fact == FACT_PROCESS_ARGV ? 1 : count + 2);
}

static uint64_t start_time_ns(pid_t pid)
{
	uint64_t boot_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);

	/* Rounded, or the time between the two readings would show as a different start. */
	return boot_ns / NS_PER_MS * NS_PER_MS + ticks_to_ns(task_stat(pid, STAT_START_TICKS));
}

static uint64_t process_cpu_time_ns(pid_t pid)
{
	clockid_t clock = 0;

	return pid > 0 && clock_getcpuclockid(pid, &clock) == 0 ? clock_now_ns(clock) : 0;
}

static void append_command_name(pid_t tid, struct buffer *out)
{
	char name[TASK_NAME_SIZE];

	task_name(tid, name);
	buffer_append_text(out, name);
}

/* Each word ends with a NUL. A program that rewrites its title may leave many at the end. */
static void append_command_line(pid_t tid, struct buffer *out)
{
	procfs_read(tid, "cmdline", out);
	while (out->length > 0 && out->bytes[out->length - 1] == '\0')
		buffer_truncate(out, out->length - 1);
	for (size_t i = 0; i < out->length; i++)
		if (out->bytes[i] == '\0')
			out->bytes[i] = ' ';
}

static void append_link(pid_t tid, const char *name, struct buffer *out)
{
	AUTO_FREE char *target = procfs_link(tid, name);

	buffer_append_text(out, target ? target : "<none>");
}

/* --- Threads --- */

/* A thread that only the tracer has stopped shows the state that it would be in otherwise. */
static uint64_t thread_state(const struct hit *hit, pid_t tid)
{
	uint64_t state = task_stat(tid, STAT_STATE);
	const struct thread *thread = map_get(&hit->probes->tasks->threads, (uint64_t)tid);

	if (state != 't' || !thread)
		return state;
	if (thread->status.is_group_stopped)
		return 'T';
	return thread_is_at_interrupt_stop(thread) && thread->call.phase == CALL_INTERRUPTED ? 'S'
											     : 'R';
}

static uint64_t caller(struct thread *thread)
{
	uint64_t addresses[2];

	return unwind_stack(thread, addresses, NULL, 2) == 2 ? addresses[1] : 0;
}

static uint64_t stack_depth(struct thread *thread)
{
	AUTO_FREE uint64_t *addresses = xreallocarray(NULL, DEEPEST_STACK, sizeof *addresses);

	return unwind_stack(thread, addresses, NULL, DEEPEST_STACK);
}

/* --- Open files --- */

static void append_file_path(pid_t tid, uint64_t fd, struct buffer *out)
{
	AUTO_FREE char *name = xasprintf("fd/%d", (int)fd);

	append_link(tid, name, out);
}

/* Up to the next blank. Those inside the word are written as \040. */
static void append_mount_word(const char *word, struct buffer *out)
{
	while (*word && *word != ' ') {
		bool is_escape = word[0] == '\\' && strspn(word + 1, "01234567") >= 3;
		int code = is_escape ? (word[1] & 7) << 6 | (word[2] & 7) << 3 | (word[3] & 7)
				     : word[0];

		buffer_append_char(out, (char)code);
		word += is_escape ? 4 : 1;
	}
}

/* A line of mountinfo is: ID PARENT DEVICE ROOT MOUNT-POINT OPTIONS... - TYPE SOURCE OPTIONS */
static const char *mount_word(const char *line, enum text_fact fact)
{
	const char *blank = fact == TEXT_FILE_SYSTEM ? strstr(line, " - ") : line;

	for (int skipped = 0; blank && skipped < (fact == TEXT_FILE_SYSTEM ? 1 : 4); skipped++)
		blank = strchr(blank + 1, ' ');
	return blank ? blank + 1 : "<unknown>";
}

/*
 * The file system of a file on a mount that the kernel keeps to itself, told from the file's name.
 * statfs() could hang, on a detached FUSE mount whose server is the stopped target.
 */
static const char *internal_file_system(const char *path)
{
	static const struct {
		const char *pattern, *name;
	} systems[] = {
		{ "socket:*", "sockfs" },           { "pipe:*", "pipefs" },
		{ "anon_inode:*", "anon_inodefs" }, { "/memfd:*", "tmpfs" },
		{ "[a-z]*:\\[*]", "nsfs" },
	};

	for (size_t i = 0; i < COUNT_OF(systems); i++)
		if (glob_matches(systems[i].pattern, path))
			return systems[i].name;
	return "<unknown>";
}

static void append_file_mount(pid_t tid, uint64_t fd, enum text_fact fact, struct buffer *out)
{
	uint64_t mount = task_file_number(tid, (int)fd, "mnt_id");
	AUTO_FREE char *opening = xasprintf("\n%ju ", (uintmax_t)mount);
	AUTO_BUFFER struct buffer mounts = { 0 };
	AUTO_BUFFER struct buffer path = { 0 };

	buffer_append_char(&mounts, '\n');
	procfs_read(tid, "mountinfo", &mounts);
	append_file_path(tid, fd, &path);

	const char *line = strstr(buffer_text(&mounts), opening);
	if (text_equal(buffer_text(&path), "<none>"))
		buffer_append_text(out, "<none>");
	else if (line)
		append_mount_word(mount_word(line, fact), out);
	else if (fact == TEXT_FILE_SYSTEM)
		buffer_append_text(out, internal_file_system(buffer_text(&path)));
	else
		buffer_append_text(out, "<unknown>");
}

/* --- Dispatch --- */

static uint64_t subject_fact(const struct hit *hit, enum fact fact, uint64_t subject)
{
	pid_t id = (pid_t)subject;

	switch (fact) {
	case FACT_PROGENY_OF:
		return task_descends_from(firing_pid(hit), id);
	case FACT_PROCESS_PPID:
		return task_stat(id, STAT_PPID);
	case FACT_PROCESS_PGID:
		return task_stat(id, STAT_PGID);
	case FACT_PROCESS_SID:
		return task_stat(id, STAT_SID);
	case FACT_PROCESS_UID:
	case FACT_PROCESS_EUID:
	case FACT_PROCESS_GID:
	case FACT_PROCESS_EGID:
		return credential(live_tid(hit, subject), fact);
	case FACT_PROCESS_THREADS:
		return task_stat(id, STAT_THREADS);
	case FACT_PROCESS_ARGC:
	case FACT_PROCESS_ARGV:
	case FACT_PROCESS_ENVP:
		return initial_stack_fact(live_tid(hit, subject), fact);
	case FACT_PROCESS_SIZE_KB:
		return task_stat(live_tid(hit, subject), STAT_SIZE_BYTES) / KB;
	case FACT_PROCESS_RESIDENT_KB:
		return task_stat(live_tid(hit, subject), STAT_RESIDENT_PAGES) * getpagesize() / KB;
	case FACT_PROCESS_START_NS:
		return start_time_ns(id);
	case FACT_PROCESS_CPU_NS:
		return process_cpu_time_ns(id);
	case FACT_THREAD_PRIORITY:
		return task_stat(id, STAT_PRIORITY);
	case FACT_THREAD_NICE:
		return task_stat(id, STAT_NICE);
	case FACT_THREAD_CPU:
		return task_stat(id, STAT_CPU);
	case FACT_THREAD_STATE:
		return thread_state(hit, id);
	case FACT_FILE_OFFSET:
		return task_file_number(firing_tid(hit), (int)subject, "pos");
	case FACT_FILE_FLAGS:
		return task_file_number(firing_tid(hit), (int)subject, "flags");
	default:
		return 0;
	}
}

uint64_t facts_number(const struct hit *hit, enum fact fact, uint64_t subject)
{
	struct thread *thread = hit->thread;

	switch (fact) {
	case FACT_PID:
		return (uint64_t)firing_pid(hit);
	case FACT_TID:
		return (uint64_t)firing_tid(hit);
	case FACT_CPU:
		return thread ? task_stat(thread->tid, STAT_CPU) : (uint64_t)sched_getcpu();
	case FACT_ERRNO:
		return thread ? (uint64_t)probe_thread(thread)->last_errno : 0;
	case FACT_TIMESTAMP:
		return clock_now_ns(CLOCK_MONOTONIC);
	case FACT_WALLTIMESTAMP:
		return clock_now_ns(CLOCK_REALTIME);
	case FACT_VTIMESTAMP:
		return thread ? virtual_time_ns(thread) : clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
	case FACT_UCALLER:
		return thread ? caller(thread) : 0;
	case FACT_USTACK_ID:
		return thread ? stacks_keep(thread, subject) : 0;
	case FACT_USTACKDEPTH:
		return thread ? stack_depth(thread) : 0;
	default:
		return subject_fact(hit, fact, subject);
	}
}

static void append_text(const struct hit *hit, enum text_fact fact, uint64_t subject,
			struct buffer *out)
{
	switch (fact) {
	case TEXT_EXECNAME:
		append_command_name(firing_pid(hit), out);
		break;
	case TEXT_CWD:
		append_link(firing_tid(hit), "cwd", out);
		break;
	case TEXT_ROOT:
		append_link(firing_tid(hit), "root", out);
		break;
	case TEXT_COMMAND_NAME:
		append_command_name((pid_t)subject, out);
		break;
	case TEXT_COMMAND_LINE:
		append_command_line(live_tid(hit, subject), out);
		break;
	case TEXT_FILE_PATH:
		append_file_path(firing_tid(hit), subject, out);
		break;
	case TEXT_FILE_SYSTEM:
	case TEXT_FILE_MOUNT:
		append_file_mount(firing_tid(hit), subject, fact, out);
		break;
	default:
		break;
	}
}

void facts_text(const struct hit *hit, enum text_fact fact, uint64_t subject, char *text,
		size_t size)
{
	AUTO_BUFFER struct buffer whole = { 0 };

	append_text(hit, fact, subject, &whole);
	(void)snprintf(text, size, "%s", buffer_text(&whole));
}
