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
#include "tracer/probe/calls.h"
#include "tracer/probe/goroutine.h"
#include "tracer/probe/hit_state.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/script/script.h"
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

	struct decoder *decoder;
	struct source_info *source;
	struct debuginfod debuginfod;
	struct symbol_ids *symbol_ids;
	struct stacks stacks;
	struct scripts scripts;
	struct stop_costs stop_costs;
	const struct plain_call *plain_calls; /* by number, zeroed for other calls; or NULL */
	bool defers_calls;   /* the agent only logs those, and they fire later in the tracer */
	bool watches_memory; /* the script has a clause for a watch probe */
	bool has_called_watch;
	struct map held_by_agent; /* by ID, the probes that a target can say it has held */
};

/* What this layer adds to an address space. */
struct probe_space {
	struct space space;
	struct probes *probes;
	struct tail_calls *tail_calls;
	struct held_table *held_table; /* NULL unless it has jumps */
	struct perf_map *perf_map;     /* NULL until a stack needs it */
	bool ifuncs_are_known;         /* its IFUNC resolvers were called ahead of the attach */

	/* Those that fire for the bytes that are given to watch(), if they are enabled. */
	struct probe *watch_call_probes[WATCH_KINDS];
};

/* What this layer adds to a thread. */
struct probe_thread {
	struct thread thread;
	struct session_thread *variables; /* self->, made at its first firing */
	struct goroutine goroutine;       /* that of its latest firing; zeroed if there was none */
	struct hit_state *own_state, *shared_state; /* see thread_hit_state() */
	bool was_group_stopped;                     /* at its latest interrupt stop */
	struct thread_call call;
	uint64_t latest_timestamp, trap_count;
	struct stops_paid stops_paid;
	struct lazy_binding binding;
	struct script_thread script;
	uint64_t unwinder_sp; /* while an exception is about to land */
	uint64_t access_end;  /* while a watch probe fires: the end of the instruction, if known */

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

/* The one in its thread buffer, if it has that. */
struct hit_state *thread_hit_state(const struct thread *thread);
size_t hit_state_size(const struct options *options);

/* Moves the state into zeroed memory that is shared with the target; or back, if that is NULL. */
void thread_share_hit_state(const struct thread *thread, struct hit_state *shared);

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
