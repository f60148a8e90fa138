/*
 * How the tracer fetches each fact: one function for each row of dlang/runtime/fact.h.
 *
 * Those about processes, threads and open files come from /proc at the moment a clause asks, since
 * any of them can change between two hits. What cannot be found out is 0, or a word in angle
 * brackets.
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
#include "tracer/probe/logged_call.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/backtrace.h"
#include "tracer/probe/stacks.h"
#include "tracer/probe/unwind.h"
#include "tracer/probe/virtual_time.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { KB = 1024 };

#define NUMBER_FACT(name) uint64_t name(UNUSED struct hit *hit, UNUSED uint64_t subject)
#define TEXT_FACT(name)                                                                            \
	void name(UNUSED const struct hit *hit, UNUSED uint64_t subject, struct buffer *out)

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

/* --- The firing --- */

static NUMBER_FACT(fact_argument)
{
	if (subject >= HIT_ARGUMENTS)
		return 0;
	return hit->argument ? hit->argument(hit, subject) : hit->values[subject];
}

static TEXT_FACT(text_argument)
{
	buffer_append_text(out, hit->text ? hit->text : "");
}

static NUMBER_FACT(fact_register)
{
	const struct registers *registers = hit->thread ? thread_registers(hit->thread) : NULL;

	return registers ? registers_by_index(registers, subject) : 0;
}

static NUMBER_FACT(fact_pid)
{
	return (uint64_t)firing_pid(hit);
}

static NUMBER_FACT(fact_tid)
{
	return (uint64_t)firing_tid(hit);
}

static NUMBER_FACT(fact_cpu)
{
	if (hit->logged)
		return hit->logged->cpu;
	return hit->thread ? task_stat(hit->thread->tid, STAT_CPU) : (uint64_t)sched_getcpu();
}

static NUMBER_FACT(fact_errno)
{
	return hit->thread ? (uint64_t)thread_hit_state(hit->thread)->last_errno : 0;
}

/* A logged call may have returned just as its blocked probe fired, and time must not go back. */
static NUMBER_FACT(fact_timestamp)
{
	uint64_t ns = hit->logged ? hit->logged->timestamp : clock_now_ns(CLOCK_MONOTONIC);

	if (!hit->thread)
		return ns;

	uint64_t *latest_ns = &probe_thread(hit->thread)->latest_timestamp;
	return *latest_ns = GREATER(*latest_ns, ns);
}

static NUMBER_FACT(fact_walltimestamp)
{
	return clock_now_ns(CLOCK_REALTIME);
}

static NUMBER_FACT(fact_vtimestamp)
{
	return hit->thread ? virtual_time_ns(hit->thread) : clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
}

static NUMBER_FACT(fact_ucaller)
{
	uint64_t addresses[2];

	return hit->thread && unwind_stack(hit->thread, addresses, NULL, 2) == 2 ? addresses[1] : 0;
}

static NUMBER_FACT(fact_ustackdepth)
{
	AUTO_FREE uint64_t *addresses = xreallocarray(NULL, DEEPEST_STACK, sizeof *addresses);

	return hit->thread ? unwind_stack(hit->thread, addresses, NULL, DEEPEST_STACK) : 0;
}

static NUMBER_FACT(fact_ustack_id)
{
	return hit->thread ? stacks_keep(hit->thread, STACK_NATIVE, subject) : 0;
}

static NUMBER_FACT(fact_jstack_id)
{
	return hit->thread ? stacks_keep(hit->thread, STACK_MIXED, subject) : 0;
}

static TEXT_FACT(text_backtrace)
{
	if (hit->thread)
		backtrace_append(hit->thread, out);
}

/* --- Processes --- */

static NUMBER_FACT(fact_progeny_of)
{
	return task_descends_from(firing_pid(hit), (pid_t)subject);
}

static NUMBER_FACT(fact_process_ppid)
{
	return task_stat((pid_t)subject, STAT_PPID);
}

static NUMBER_FACT(fact_process_pgid)
{
	return task_stat((pid_t)subject, STAT_PGID);
}

static NUMBER_FACT(fact_process_sid)
{
	return task_stat((pid_t)subject, STAT_SID);
}

static NUMBER_FACT(fact_process_threads)
{
	return task_stat((pid_t)subject, STAT_THREADS);
}

static struct task_status status_of(const struct hit *hit, uint64_t pid)
{
	struct task_status status;

	return procfs_status(live_tid(hit, pid), &status) ? status : (struct task_status){ 0 };
}

static NUMBER_FACT(fact_process_uid)
{
	return status_of(hit, subject).uid;
}

static NUMBER_FACT(fact_process_euid)
{
	return status_of(hit, subject).euid;
}

static NUMBER_FACT(fact_process_gid)
{
	return status_of(hit, subject).gid;
}

static NUMBER_FACT(fact_process_egid)
{
	return status_of(hit, subject).egid;
}

struct main_arguments {
	uint64_t argc, argv, envp;
};

/* A process's stack starts out with argc, then argv[], a NULL and envp[]. */
static struct main_arguments main_arguments_of(const struct hit *hit, uint64_t pid)
{
	pid_t tid = live_tid(hit, pid);
	uint64_t start = task_stat(tid, STAT_STACK_START);
	uint64_t argc = 0;

	if (memory_copy_in(tid, start, &argc, sizeof argc) != sizeof argc)
		return (struct main_arguments){ 0 };
	return (struct main_arguments){ argc, start + sizeof argc,
					start + sizeof argc * (argc + 2) };
}

static NUMBER_FACT(fact_process_argc)
{
	return main_arguments_of(hit, subject).argc;
}

static NUMBER_FACT(fact_process_argv)
{
	return main_arguments_of(hit, subject).argv;
}

static NUMBER_FACT(fact_process_envp)
{
	return main_arguments_of(hit, subject).envp;
}

static NUMBER_FACT(fact_process_size_kb)
{
	return task_stat(live_tid(hit, subject), STAT_SIZE_BYTES) / KB;
}

static NUMBER_FACT(fact_process_resident_kb)
{
	return task_stat(live_tid(hit, subject), STAT_RESIDENT_PAGES) * getpagesize() / KB;
}

static NUMBER_FACT(fact_process_start_ns)
{
	uint64_t boot_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);
	uint64_t ticks = task_stat((pid_t)subject, STAT_START_TICKS);

	/* Rounded, or the time between the two readings would show as a different start. */
	return boot_ns / NS_PER_MS * NS_PER_MS + ticks_to_ns(ticks);
}

static NUMBER_FACT(fact_process_cpu_ns)
{
	pid_t pid = (pid_t)subject;
	clockid_t clock = 0;

	return pid > 0 && clock_getcpuclockid(pid, &clock) == 0 ? clock_now_ns(clock) : 0;
}

static TEXT_FACT(text_command_name)
{
	char name[TASK_NAME_SIZE];

	task_name((pid_t)subject, name);
	buffer_append_text(out, name);
}

static TEXT_FACT(text_execname)
{
	text_command_name(hit, (uint64_t)firing_pid(hit), out);
}

/* Each word ends with a NUL. A program that rewrites its title may leave many at the end. */
static TEXT_FACT(text_command_line)
{
	procfs_read(live_tid(hit, subject), "cmdline", out);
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

static TEXT_FACT(text_cwd)
{
	append_link(firing_tid(hit), "cwd", out);
}

static TEXT_FACT(text_root)
{
	append_link(firing_tid(hit), "root", out);
}

/* --- Threads --- */

static NUMBER_FACT(fact_thread_priority)
{
	return task_stat((pid_t)subject, STAT_PRIORITY);
}

static NUMBER_FACT(fact_thread_nice)
{
	return task_stat((pid_t)subject, STAT_NICE);
}

static NUMBER_FACT(fact_thread_cpu)
{
	return task_stat((pid_t)subject, STAT_CPU);
}

/* A thread that only the tracer has stopped shows the state that it would be in otherwise. */
static NUMBER_FACT(fact_thread_state)
{
	pid_t tid = (pid_t)subject;
	uint64_t state = task_stat(tid, STAT_STATE);
	const struct thread *thread = map_get(&hit->probes->tasks->threads, (uint64_t)tid);

	if (state != 't' || !thread)
		return state;
	if (thread->status.is_group_stopped)
		return 'T';
	return thread_is_at_interrupt_stop(thread) && thread->call.phase == CALL_INTERRUPTED ? 'S'
											     : 'R';
}

/* --- Open files --- */

static NUMBER_FACT(fact_file_offset)
{
	return task_file_number(firing_tid(hit), (int)subject, "pos");
}

static NUMBER_FACT(fact_file_flags)
{
	return task_file_number(firing_tid(hit), (int)subject, "flags");
}

static TEXT_FACT(text_file_path)
{
	AUTO_FREE char *name = xasprintf("fd/%d", (int)subject);

	append_link(firing_tid(hit), name, out);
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

static void append_file_mount(const struct hit *hit, uint64_t fd, enum text_fact fact,
			      struct buffer *out)
{
	pid_t tid = firing_tid(hit);
	uint64_t mount = task_file_number(tid, (int)fd, "mnt_id");
	AUTO_FREE char *opening = xasprintf("\n%ju ", (uintmax_t)mount);
	AUTO_BUFFER struct buffer mounts = { 0 };
	AUTO_BUFFER struct buffer path = { 0 };

	buffer_append_char(&mounts, '\n');
	procfs_read(tid, "mountinfo", &mounts);
	text_file_path(hit, fd, &path);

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

static TEXT_FACT(text_file_system)
{
	append_file_mount(hit, subject, TEXT_FILE_SYSTEM, out);
}

static TEXT_FACT(text_file_mount)
{
	append_file_mount(hit, subject, TEXT_FILE_MOUNT, out);
}

/* --- System calls and signals, decoded --- */

static TEXT_FACT(text_signal_name)
{
	append_signal_name(out, (int)subject);
}

static TEXT_FACT(text_signal)
{
	if (hit->signal)
		signal_append(hit->probes->decoder, hit->signal, subject, out);
}

static TEXT_FACT(text_call)
{
	if (calls_latest(hit->thread))
		call_append_text(calls_latest(hit->thread), out);
}

static TEXT_FACT(text_call_json)
{
	if (calls_latest(hit->thread))
		call_append_json(calls_latest(hit->thread), out);
}

static TEXT_FACT(text_call_result)
{
	if (calls_latest(hit->thread))
		call_append_result(calls_latest(hit->thread), out);
}

static TEXT_FACT(text_call_part)
{
	if (calls_latest(hit->thread))
		call_append_argument(calls_latest(hit->thread), subject, out);
}

static TEXT_FACT(text_call_path)
{
	calls_append_path(hit->thread, subject, out);
}

/* --- Dispatch --- */

#define FUNCTION(id, name, function) [id] = (function),

static NUMBER_FACT((*const numbers[])) = { NUMBER_FACTS(FUNCTION, FUNCTION) };
static TEXT_FACT((*const texts[])) = { TEXT_FACTS(FUNCTION, FUNCTION) };

uint64_t facts_number(struct firing *firing, enum fact fact, uint64_t subject)
{
	return numbers[fact](hit_of(firing), subject);
}

void facts_text(struct firing *firing, enum text_fact fact, uint64_t subject, char *text,
		size_t size)
{
	AUTO_BUFFER struct buffer whole = { 0 };

	texts[fact](hit_of(firing), subject, &whole);
	(void)snprintf(text, size, "%s", buffer_text(&whole));
}
