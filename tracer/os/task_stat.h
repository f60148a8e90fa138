/* tracer/os/task_stat.h: single facts about a thread, from /proc. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "base/common.h"

/* Numbered as in proc(5). */
enum stat_field {
	STAT_STATE = 3, /* a letter */
	STAT_PPID = 4,
	STAT_PGID = 5,
	STAT_SID = 6,
	STAT_MINOR_FAULTS = 10,
	STAT_USER_TICKS = 14,
	STAT_SYSTEM_TICKS = 15,
	STAT_PRIORITY = 18,
	STAT_NICE = 19,
	STAT_THREADS = 20,
	STAT_START_TICKS = 22,
	STAT_SIZE_BYTES = 23,
	STAT_RESIDENT_PAGES = 24,
	STAT_STACK_START = 28,
	STAT_CPU = 39,
	STAT_POLICY = 41,
	STAT_HEAP_START = 47,
	STAT_FIELD_COUNT
};

enum { TASK_NAME_SIZE = 16, TASK_PROTOCOL_SIZE = 32 };

/* From the text of a stat file. */
void task_stat_parse(const char *text, uint64_t fields[STAT_FIELD_COUNT]);

/* These give 0, or "", for a thread that is gone. */
uint64_t task_stat(pid_t tid, enum stat_field field);
uint64_t task_cpu_time_ns(pid_t tid); /* up to date only if it is not running */
uint64_t task_file_number(pid_t tid, int fd, const char *key); /* a line of fdinfo */
void task_name(pid_t tid, char name[TASK_NAME_SIZE]);

bool task_file_status(pid_t tid, int fd, struct stat *out);

/* The protocol of a socket, such as "TCPv6" or "UNIX"; "" if the file is no socket. */
void task_socket_protocol(pid_t tid, int fd, char name[TASK_PROTOCOL_SIZE]);

/* A descriptor of our own for one of a process's, which the caller closes; or -1. */
int task_duplicate_file(pid_t pid, int fd);

/* The number of the system call that the thread sleeps in; -1 if it is awake or in none. */
long task_current_syscall(pid_t tid);

/* The same with its arguments. Gives the pc after it, or 0 if there is none. */
struct syscall_request;
uint64_t task_sleeping_call(pid_t tid, struct syscall_request *out);

/* A process counts as its own descendant. */
bool task_descends_from(pid_t pid, pid_t ancestor);

uint64_t ticks_to_ns(uint64_t ticks);
