#include "tracer/os/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

enum { LARGEST_FILE = 256 << 20 };

char *procfs_path(pid_t tid, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *name = xvasprintf(format, arguments);
	va_end(arguments);
	return xasprintf("/proc/%d/%s", tid, name);
}

bool procfs_read(pid_t tid, const char *name, struct buffer *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", tid, name);
	AUTO_ERROR struct error *error = buffer_read_file(out, path, LARGEST_FILE);

	return !error;
}

char *procfs_link(pid_t tid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", tid, name);
	char destination[PATH_MAX];
	ssize_t length = readlink(path, destination, sizeof destination);

	return length < 0 ? NULL : xstrndup(destination, length);
}

static const char *next_line(const char *line)
{
	const char *end = strchrnul(line, '\n');

	return *end ? end + 1 : end;
}

const char *procfs_field(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; *line; line = next_line(line))
		if (strncmp(line, key, length) == 0 && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, " \t");
	return "";
}

/* Reads a number, and moves past it and the character that ends it. */
static uint64_t take_number(const char **text, int base)
{
	char *end;
	uint64_t number = strtoull(*text, &end, base);

	*text = *end ? end + 1 : end;
	return number;
}

static uint64_t number_field(const char *text, const char *key, int base)
{
	return strtoull(procfs_field(text, key), NULL, base);
}

bool procfs_status(pid_t tid, struct task_status *out)
{
	AUTO_BUFFER struct buffer file = { 0 };

	if (!procfs_read(tid, "status", &file))
		return false;

	const char *text = buffer_text(&file);
	*out = (struct task_status){
		.state = *procfs_field(text, "State"),
		.tgid = (pid_t)number_field(text, "Tgid", 10),
		.ppid = (pid_t)number_field(text, "PPid", 10),
		.tracer_pid = (pid_t)number_field(text, "TracerPid", 10),
		.blocked_signals = number_field(text, "SigBlk", 16),
		.ignored_signals = number_field(text, "SigIgn", 16),
		.caught_signals = number_field(text, "SigCgt", 16),
		.own_pending_signals = number_field(text, "SigPnd", 16),
		.shared_pending_signals = number_field(text, "ShdPnd", 16),
		.capabilities = number_field(text, "CapEff", 16),
		.no_new_privileges = number_field(text, "NoNewPrivs", 10),
		.seccomp_mode = (int)number_field(text, "Seccomp", 10),
		.seccomp_filters = (int)number_field(text, "Seccomp_filters", 10),
	};

	const char *uids = procfs_field(text, "Uid"), *gids = procfs_field(text, "Gid");
	out->uid = take_number(&uids, 10);
	out->euid = take_number(&uids, 10);
	out->saved_uid = take_number(&uids, 10);
	out->gid = take_number(&gids, 10);
	out->egid = take_number(&gids, 10);
	out->saved_gid = take_number(&gids, 10);
	return out->tgid != 0;
}

static void list_numbered_entries(const char *path, struct pid_list *out)
{
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (isdigit((unsigned char)entry->d_name[0]))
			vector_push(out, pid);
	}
	closedir(folder);
}

void procfs_processes(struct pid_list *out)
{
	list_numbered_entries("/proc", out);
}

void procfs_threads(pid_t pid, struct pid_list *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);

	list_numbered_entries(path, out);
}

void procfs_descriptors(pid_t pid, struct pid_list *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);

	list_numbered_entries(path, out);
}

/* Not every kernel has task/TID/children, so ask each process for its parent. */
void procfs_children(pid_t pid, struct pid_list *out)
{
	AUTO_VECTOR struct pid_list all = { 0 };

	procfs_processes(&all);
	VECTOR_EACH(candidate, &all) {
		struct task_status status;

		if (procfs_status(*candidate, &status) && status.ppid == pid)
			vector_push(out, *candidate);
	}
}

bool procfs_is_in_inner_namespace(pid_t tid)
{
	AUTO_BUFFER struct buffer file = { 0 };

	procfs_read(tid, "status", &file);

	const char *ids = procfs_field(buffer_text(&file), "NSpid");
	return ids[strspn(ids, "0123456789")] == '\t';
}

bool procfs_share_pid_namespace(pid_t a, pid_t b)
{
	AUTO_FREE char *first = procfs_link(a, "ns/pid");
	AUTO_FREE char *second = procfs_link(b, "ns/pid");

	return first && second && text_equal(first, second);
}

/* NSpid lists a thread's IDs from our namespace inwards. */
pid_t procfs_innermost_id(pid_t tid)
{
	AUTO_BUFFER struct buffer file = { 0 };
	pid_t id = 0;

	procfs_read(tid, "status", &file);
	for (const char *ids = procfs_field(buffer_text(&file), "NSpid");
	     isdigit((unsigned char)*ids);)
		id = (pid_t)take_number(&ids, 10);
	return id;
}

pid_t procfs_translate_id(pid_t viewer, pid_t id)
{
	AUTO_VECTOR struct pid_list pids = { 0 };
	AUTO_VECTOR struct pid_list tids = { 0 };

	if (id <= 0 || !procfs_is_in_inner_namespace(viewer))
		return id;
	procfs_processes(&pids);
	VECTOR_EACH(pid, &pids)
		if (procfs_share_pid_namespace(viewer, *pid))
			procfs_threads(*pid, &tids);
	VECTOR_EACH(tid, &tids)
		if (procfs_innermost_id(*tid) == id)
			return *tid;
	return 0;
}

uint64_t procfs_auxiliary_value(pid_t tid, uint64_t type)
{
	AUTO_BUFFER struct buffer file = { 0 };
	uint64_t entry[2];

	if (!procfs_read(tid, "auxv", &file))
		return 0;
	for (size_t at = 0; at + sizeof entry <= file.length; at += sizeof entry) {
		memcpy(entry, file.bytes + at, sizeof entry);
		if (entry[0] == type)
			return entry[1];
	}
	return 0;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static struct mapping parse_mapping(const char *line, struct arena *paths)
{
	static const char deleted[] = " (deleted)";
	struct mapping mapping = { 0 };

	mapping.range.start = take_number(&line, 16);
	mapping.range.end = take_number(&line, 16);
	mapping.writable = line[1] == 'w';
	mapping.executable = line[2] == 'x';
	mapping.shared = line[3] == 's';
	line += strlen("rwxp ");
	mapping.file_offset = take_number(&line, 16);

	unsigned major = take_number(&line, 16), minor = take_number(&line, 16);
	mapping.device = makedev(major, minor);
	mapping.inode = take_number(&line, 10);

	line += strspn(line, " ");
	char *path = arena_strndup(paths, line, strcspn(line, "\n"));
	mapping.deleted = text_ends_with(path, deleted);
	if (mapping.deleted)
		path[strlen(path) - strlen(deleted)] = '\0';
	mapping.path = path;
	return mapping;
}

bool procfs_mappings(pid_t tid, struct mappings *out)
{
	AUTO_BUFFER struct buffer file = { 0 };

	if (!procfs_read(tid, "maps", &file))
		return false;
	for (const char *line = buffer_text(&file); *line; line = next_line(line))
		vector_push(out, parse_mapping(line, &out->paths));
	return out->count > 0;
}

static int compare_with_mapping(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	struct range range = ((const struct mapping *)item)->range;

	return range_contains(range, address) ? 0 : COMPARE(address, range.start);
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	return mappings->count ? bsearch(&address, mappings->items, mappings->count,
					 sizeof *mappings->items, compare_with_mapping)
			       : NULL;
}

void mappings_deinit(struct mappings *mappings)
{
	vector_deinit(mappings);
	arena_deinit(&mappings->paths);
}
