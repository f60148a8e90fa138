/*
 * tracer/os/procfs.h: what /proc says of processes and threads.
 *
 * Ask by the ID of a live thread where you can: once a process's first thread has exited, most
 * files under its own ID are empty.
 */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/vector.h"

struct buffer;

/* The path /proc/TID/NAME, with the name formatted as by printf(). The caller frees it. */
char *procfs_path(pid_t tid, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends /proc/TID/NAME. False if it cannot be read. */
bool procfs_read(pid_t tid, const char *name, struct buffer *out);

/* Where the link /proc/TID/NAME points, or NULL. The caller frees it. */
char *procfs_link(pid_t tid, const char *name);

/* In a text of "Key: value" lines, what follows "KEY:" and its blanks; "" if there is none. */
const char *procfs_field(const char *text, const char *key);

struct task_status {
	char state;
	pid_t tgid, ppid, tracer_pid;
	uid_t uid, euid, saved_uid;
	gid_t gid, egid, saved_gid;
	uint64_t blocked_signals, ignored_signals, caught_signals; /* bit N - 1 for signal N */
	uint64_t own_pending_signals, shared_pending_signals;
	uint64_t capabilities; /* the effective ones */
	bool no_new_privileges;
	int seccomp_mode, seccomp_filters;
};

bool procfs_status(pid_t tid, struct task_status *out);

struct pid_list {
	VECTOR_FIELDS(pid_t);
};

/* These append IDs to the list. */
void procfs_processes(struct pid_list *out);
void procfs_threads(pid_t pid, struct pid_list *out);
void procfs_descriptors(pid_t pid, struct pid_list *out);
void procfs_children(pid_t pid, struct pid_list *out);

/* Whether the thread is in a PID namespace below ours, as in a container. */
bool procfs_is_in_inner_namespace(pid_t tid);
bool procfs_share_pid_namespace(pid_t a, pid_t b);

/* The ID by which a thread knows itself, in its own PID namespace. */
pid_t procfs_innermost_id(pid_t tid);

/* Our ID for the thread that `viewer` knows as `id` in its own PID namespace; or 0. */
pid_t procfs_translate_id(pid_t viewer, pid_t id);

/* An entry of the auxiliary vector (AT_*), or 0. */
uint64_t procfs_auxiliary_value(pid_t tid, uint64_t type);

struct mapping {
	struct range range;
	uint64_t file_offset;
	dev_t device;
	ino_t inode;
	bool writable, executable, shared, deleted;
	const char *path; /* or a name such as "[vdso]", or "" */
};

struct mappings {
	VECTOR_FIELDS(struct mapping); /* by address */
	struct arena paths;
};

/* False if the thread has no memory any more. */
bool procfs_mappings(pid_t tid, struct mappings *out);
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
void mappings_deinit(struct mappings *mappings);

#define AUTO_MAPPINGS __attribute__((cleanup(mappings_deinit)))
