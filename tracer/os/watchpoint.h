/*
 * tracer/os/watchpoint.h: a register of the CPU that raises SIGTRAP when its thread touches a few
 * bytes. The kernel offers two ways to set one:
 *
 *	by ptrace      always there, but it stays set when the tracer dies, and no program can
 *	               clear its own
 *	as an event    of perf_event_open(). It goes with its descriptor, but needs Linux 5.13 and
 *	               is often forbidden
 *
 * Neither sees what the kernel itself reads and writes.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/common.h"

enum { MOST_WATCHPOINTS = 16, WATCHPOINT_SPAN = 8 };

enum watch_kind { WATCH_WRITE, WATCH_ACCESS, WATCH_KINDS };

struct watchpoint {
	uint64_t address; /* a multiple of the size */
	uint32_t size;    /* 1, 2, 4 or 8 */
	enum watch_kind kind;
};

/* --- By ptrace, for a stopped thread. Bit N of a mask stands for register N. --- */

/* 0 if the thread cannot be asked. */
size_t debug_registers_count(pid_t tid);

/* Turns the first `count` registers on or off, by the mask. On failure, errno says why. */
bool debug_registers_set(pid_t tid, const struct watchpoint *points, size_t count, unsigned mask);

/* Those that have been hit since the last call. Only a CPU that traps after the access tells. */
unsigned debug_registers_take_hits(pid_t tid);

/* --- As events --- */

/* The caller closes the descriptor. If it is negative, errno says why. */
int watch_event_open(pid_t tid, struct watchpoint point);

uint64_t watch_event_count_hits(int fd);

#define WATCH_EVENT_MARK UINT64_C(0x6863746177206475)

/* TRAP_PERF and si_perf_data, which is the word after si_addr; glibc has no name for either. */
static inline bool signal_is_from_watch_event(const siginfo_t *info)
{
	uint64_t data;

	__builtin_memcpy(&data, (const char *)info + offsetof(siginfo_t, si_addr_lsb), sizeof data);
	return info->si_signo == SIGTRAP && info->si_code == 6 && data == WATCH_EVENT_MARK;
}
