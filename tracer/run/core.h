/* tracer/run/core.h: the tracer's state, shared by the files of this folder and hidden from others.
 */
#pragma once

#include <sys/resource.h>

#include "base/map.h"
#include "symbols/dwarf/debuginfod.h"
#include "tracer/os/timers.h"
#include "tracer/probe/stacks.h"
#include "tracer/probe/virtual_time.h"
#include "tracer/run/attach.h"
#include "tracer/run/tracer.h"
#include "tracer/task/journal.h"
#include "tracer/task/notice.h"

struct process;
struct thread;

struct tracer {
	const struct options *options;
	const struct log *log;

	/* What it holds. */
	VECTOR(struct process *) processes;
	struct map threads;            /* by thread ID */
	VECTOR(struct image *) images; /* every file met so far */
	pid_t target;                  /* $target, or 0 */
	struct debuginfod debuginfod;
	struct search *search;    /* NULL unless it looks for processes */
	struct rlimit file_limit; /* as it was given, which is how commands get it */

	/* Threads whose report awaits handling, oldest first from next_report on. */
	VECTOR(pid_t) reporters;
	size_t next_report;
	struct thread *exclusive_thread; /* if not NULL, the reports of all other threads wait */
	unsigned sleeps_until_poll, sleeps_between_polls; /* see wait.c */

	/* The program and its probes. */
	struct program *program;
	enum match_purpose purpose;
	struct probe_table probes;
	struct map probes_by_key;
	struct map probe_fields;           /* the texts in the names of probes, each kept once */
	struct probe_list *matches;        /* by clause number */
	void **provider_states;            /* by row in the table of providers */
	bool matched;                      /* every clause has been compiled once */
	const struct clause *needs_target; /* one whose probes fire only in a target */
	bool patches_code;                 /* some description may need traps, now or later */
	bool traces_syscalls;              /* threads stop at every system call */
	bool under_was_called;
	bool under_was_found; /* some module has the function that --under names */

	/* The run. */
	struct session *session;              /* NULL unless probes fire */
	struct session_thread *own_variables; /* self-> for BEGIN, END and tick */
	struct journal journal;
	struct timers timers;
	struct symbol_ids *symbol_ids;
	struct stacks stacks;
	struct jumps *jumps;
	struct stop_costs stop_costs;
	struct source_info *source;
	struct error *failure; /* ends the run */
	bool has_targets;      /* -c or -p was given, so the run ends with them */
	bool open_ended;       /* more processes may come, so the run outlasts those it has */
	bool leaving;          /* every process is to be let go, newborn ones too */
	volatile sig_atomic_t stop_requested, suspend_requested;

	/* For the closing notices. */
	struct notices notices;
	struct {
		unsigned awaited, fired;
	} runtimes; /* a bit for each requirement of runtimes.c */
	size_t unfollowed_children;
	bool command_ended;
	int command_status;
};

/* Takes over an error, which may be NULL, that ends the run. */
void tracer_fail(struct tracer *tracer, struct error *error);

/* What tracer_attach() does, with a choice of when the process is stopped. */
struct error *tracer_take_target(struct tracer *tracer, pid_t pid, enum attach_time time);

/* With -x follow, and in a search: a server's workers are what the user means by the server. */
bool tracer_follows_children(const struct tracer *tracer);

struct process *tracer_find_process(const struct tracer *tracer, pid_t pid);
