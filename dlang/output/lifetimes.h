/*
 * dlang/output/lifetimes.h: the lives of processes, from the records of proc:::start, exec-success
 * and exit, laid out in lanes so that those in one lane do not overlap.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "dlang/probe.h"
#include "dlang/runtime/record.h"

/*
 * The time for which a process ran one program. That from a fork to the first exec is part of it.
 */
struct lifetime {
	uint32_t pid;
	size_t lane;
	uint64_t start_ns;
	bool is_fork; /* it still runs the program of its parent */
	struct buffer command, remarks;
};

struct lifetime_listener {
	void (*ended)(void *context, const struct lifetime *lifetime, uint64_t end_ns);
	void *context;
};

struct lifetimes {
	struct lifetime_listener listener;
	const struct probe *start, *exec, *exit; /* all NULL unless start and exit are enabled */
	uint64_t origin_ns;
	struct record_header last; /* that was taken */
	struct map by_pid;
	VECTOR(uint64_t) lanes; /* since when each has been free */
};

void lifetimes_init(struct lifetimes *lifetimes, const struct probe_table *probes,
		    struct lifetime_listener listener);

/*
 * False for a record that it has no use for. The first `command_length` bytes of what it printed
 * are the command, and the rest are remarks.
 */
bool lifetimes_take(struct lifetimes *lifetimes, const struct record_header *record,
		    const struct buffer *printed, size_t command_length);

/* Ends those that are still running. */
void lifetimes_end_all(struct lifetimes *lifetimes);

void lifetimes_deinit(struct lifetimes *lifetimes);
