/*
 * A traced process stands still until the tracer attends to it. If the tracer is meanwhile
 * waiting for that process to take its output, neither moves again. Short of that, each line of
 * output would make the reader fire probes, and so cause more lines. So these are excluded:
 *
 *	the tracer's ancestors, and the commands that its system() runs
 *	other copies of the tracer
 *	whoever reads its output, by a pipe or a terminal, and whoever reads theirs
 */
#include "tracer/run/search/excluded.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/sink.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/run/core.h"

enum { TERMINAL_MASTER_MAJOR = 5, TERMINAL_MASTER_MINOR = 2, TERMINAL_MAJOR = 136 };

/* Pipes and pseudo-terminals that the output flows through. */
struct channels {
	VECTOR_FIELDS(struct stat);
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_terminal(const struct stat *file)
{
	return S_ISCHR(file->st_mode) && major(file->st_rdev) == TERMINAL_MAJOR;
}

static void add_channel(struct channels *channels, pid_t pid, int fd)
{
	struct stat file;

	if (!task_file_status(pid, fd, &file) || !(S_ISFIFO(file.st_mode) || is_terminal(&file)))
		return;
	VECTOR_EACH(known, channels)
		if (is_same_file(known, &file))
			return;
	vector_push(channels, file);
}

static bool descriptor_reads(pid_t pid, int fd, const struct stat *channel)
{
	dev_t master = makedev(TERMINAL_MASTER_MAJOR, TERMINAL_MASTER_MINOR);
	struct stat file;

	if (!task_file_status(pid, fd, &file))
		return false;
	if (is_terminal(channel))
		return S_ISCHR(file.st_mode) && file.st_rdev == master &&
		       task_file_number(pid, fd, "tty-index") == minor(channel->st_rdev);
	return is_same_file(&file, channel) &&
	       (task_file_number(pid, fd, "flags") & O_ACCMODE) != O_WRONLY;
}

static bool process_reads(pid_t pid, const struct stat *channel)
{
	AUTO_VECTOR struct pid_list descriptors = { 0 };

	procfs_descriptors(pid, &descriptors);
	VECTOR_EACH(fd, &descriptors)
		if (descriptor_reads(pid, *fd, channel))
			return true;
	return false;
}

static void find_readers(const struct tracer *tracer, struct pid_list *out)
{
	AUTO_VECTOR struct channels channels = { 0 };
	AUTO_VECTOR struct pid_list pids = { 0 };

	add_channel(&channels, getpid(), STDOUT_FILENO);
	add_channel(&channels, getpid(), tracer->log->messages->fd);
	if (tracer->log->output)
		add_channel(&channels, getpid(), tracer->log->output->fd);
	procfs_processes(&pids);
	for (size_t i = 0; i < channels.count; i++) {
		VECTOR_EACH(pid, &pids) {
			if (!process_reads(*pid, &channels.items[i]))
				continue;
			vector_push(out, *pid);
			add_channel(&channels, *pid, STDOUT_FILENO);
			add_channel(&channels, *pid, STDERR_FILENO);
		}
	}
}

static bool is_reader(const struct tracer *tracer, struct readers *readers, pid_t pid)
{
	if (!readers->known) {
		readers->known = true;
		readers->pids.count = 0;
		find_readers(tracer, &readers->pids);
	}
	VECTOR_EACH(reader, &readers->pids)
		if (*reader == pid)
			return true;
	return false;
}

static bool is_another_tracer(pid_t pid)
{
	AUTO_FREE char *path = procfs_path(pid, "exe");
	AUTO_FREE char *own_path = procfs_path(getpid(), "exe");
	struct stat ours, theirs;

	return stat(own_path, &ours) == 0 && stat(path, &theirs) == 0 &&
	       is_same_file(&ours, &theirs);
}

bool process_is_excluded(const struct tracer *tracer, struct readers *readers, pid_t pid)
{
	return task_descends_from(getpid(), pid) || task_descends_from(pid, getpid()) ||
	       is_another_tracer(pid) || is_reader(tracer, readers, pid);
}
