/* tracer/os/scheduling.h: what the scheduler has done with a thread. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/* Counted from the thread's start. A kernel without scheduler statistics has only the first. */
struct scheduler_times {
	uint64_t cpu_ns;    /* while the thread runs, this lags by up to a tick of the kernel */
	uint64_t waited_ns; /* for a CPU */
	uint64_t turns;     /* how often it got one */
};

enum { NICENESS_REALTIME = -100, NICENESS_IDLE = 26 };

struct scheduling {
	struct scheduler_times times;
	bool is_asleep;
	bool is_runnable; /* it is on a CPU or waits for one; /proc does not say which */
	int niceness;     /* see scheduling_niceness() */
	int cpu;          /* where it runs, waits, or last ran */
	uint64_t page_faults;
	uint64_t system_ns; /* its CPU time in the kernel, give or take 5 ms */
};

/* The nice value, on a scale that goes on: far below for real time, and above for SCHED_IDLE. */
int scheduling_niceness(int policy, int nice);

enum scheduling_file { SCHEDULING_TIMES, SCHEDULING_STATE, SCHEDULING_CLOCK, SCHEDULING_FILES };

/* A thread's files in /proc. Opening one costs as much as reading it, so they stay open. */
struct scheduling_files {
	pid_t tid;
	int fds[SCHEDULING_FILES]; /* -1 until the first read, and while descriptors are short */
};

void scheduling_files_init(struct scheduling_files *files, pid_t tid);
void scheduling_files_deinit(struct scheduling_files *files);

struct scheduler_times scheduling_times(struct scheduling_files *files);

/* Reads all of *state but its times, which limit the time in the kernel. */
void scheduling_read_state(struct scheduling_files *files, struct scheduling *state);

/* Brings *state, which is zero at first, up to date. False if it shows no sign of having run. */
bool scheduling_update(struct scheduling_files *files, struct scheduling *state);

/*
 * The scheduler's clock when it last switched to or from the thread, or counted its time. 0 if the
 * kernel does not tell, as before Linux 6.15 without CONFIG_SCHED_DEBUG.
 */
uint64_t scheduling_switch_time_ns(struct scheduling_files *files);

/* How often a thread has left a CPU. */
struct context_switches {
	uint64_t all;
	uint64_t preemptions; /* those in which it lost it to another */
};

struct context_switches scheduling_switches(pid_t tid);
