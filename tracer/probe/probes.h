/*
 * tracer/probe/probes.h: the D program, its probes, and all that is needed to fire them.
 *
 * This layer says what a hit means. It does not know how a thread comes to stop at a site, which
 * is the engines' business, nor which probes there are, which is the providers'.
 */
#pragma once

#include "dlang/probe.h"
#include "symbols/dwarf/debuginfod.h"
#include "tracer/os/stop_cost.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/stacks.h"
#include "tracer/probe/virtual_time.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"

struct probes;

enum match_purpose {
	MATCH_TO_ENABLE,
	MATCH_TO_LIST, /* a description that matches nothing is no error */
};

struct probe_list {
	VECTOR_FIELDS(struct probe *);
};

/* Called around each firing. With no thread, the probe is one of the tracer's own. */
struct probe_callbacks {
	void (*before_firing)(struct probes *probes, struct thread *thread);
	void (*after_firing)(struct probes *probes);
};

/* How far the program's descriptions have been matched, and with what result. */
struct matching {
	enum match_purpose purpose;
	struct probe_list *by_clause;      /* the probes of each, by its number */
	struct map probes_by_key;          /* see match_module_probe() */
	struct map fields;                 /* the texts in the names of probes, each kept once */
	bool is_done;                      /* every clause has been compiled once */
	const struct clause *needs_target; /* one whose probes fire only in a target */
};

struct probes {
	const struct probe_callbacks *callbacks;
	struct tasks *tasks;
	struct spaces *spaces;
	const struct options *options;
	const struct log *log;
	struct notices *notices;
	pid_t target; /* $target, or 0 */

	struct program *program;
	struct probe_table table;
	struct matching matching;
	void **provider_states; /* by row in the table of providers */

	struct session *session;              /* NULL unless probes fire */
	struct session_thread *own_variables; /* self-> for BEGIN, END and tick */

	struct source_info *source;
	struct debuginfod debuginfod;
	struct symbol_ids *symbol_ids;
	struct stacks stacks;
	struct stop_costs stop_costs;
};

/* What this layer adds to an address space. */
struct probe_space {
	struct space space;
	struct probes *probes;
	struct tail_calls *tail_calls;
	bool ifuncs_are_known;      /* its IFUNC resolvers were called ahead of the attach */
	const char *added_variable; /* NAME=VALUE, if we have put one into its environment */
};

/* What this layer adds to a thread. */
struct probe_thread {
	struct thread thread;
	struct session_thread *variables; /* self->, made at its first firing */
	int last_errno;
	uint64_t trap_count;
	struct virtual_clock virtual_clock;
	struct narrowing narrowing;
	uint64_t unwinder_sp; /* while an exception is about to land */

	/* The start of a function that it is about to reach by a loop inside, not by a call. */
	struct thread_position looped_to;
};

static inline struct probe_space *probe_space(const struct space *space)
{
	return CONTAINER_OF(space, struct probe_space, space);
}

static inline struct probe_thread *probe_thread(const struct thread *thread)
{
	return CONTAINER_OF(thread, struct probe_thread, thread);
}

static inline struct probes *space_probes(const struct space *space)
{
	return probe_space(space)->probes;
}

static inline struct probes *thread_probes(const struct thread *thread)
{
	return space_probes(thread_space(thread));
}

void probes_init(struct probes *probes, struct spaces *spaces,
		 const struct probe_callbacks *callbacks);
void probes_deinit(struct probes *probes);

/* Probes fire while there is a session. NULL ends that. */
void probes_set_session(struct probes *probes, struct session *session);

/* These keep what this layer adds up to date as spaces, modules and threads come and go. */
void probes_fork_space(struct space *child, const struct space *original);
void probes_forget_module(const struct module *module);
void probes_forget_space(struct space *space);
void probes_after_exec(struct thread *thread);
void probes_forget_thread(struct probes *probes, struct thread *thread);
