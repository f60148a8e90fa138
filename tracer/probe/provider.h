/* tracer/probe/provider.h: a source of probes. Each is one file and one row in provider.c. */
#pragma once

#include <signal.h>

#include "dlang/probe.h"

struct buffer;
struct clause;
struct error;
struct module;
struct process;
struct space;
struct syscall_request;
struct thread;
struct tracer;

/* One description, being tried on one provider. */
struct match {
	struct tracer *tracer;
	const struct clause *clause;
	const struct probe_name *description;
	void *state;             /* the provider's */
	struct process *process; /* for probes that belong to one */
	struct module *module;
	size_t *count; /* of the probes enabled so far */
	bool initial;  /* before the run, when a mistake is an error and not a notice */
};

enum occurrence_kind {
	OCCURRENCE_RUN_BEGINS, /* after BEGIN; there is no thread */
	OCCURRENCE_RUN_ENDS,   /* after END; likewise */
	OCCURRENCE_STOP,       /* of any kind, before the tracer acts on it */
	OCCURRENCE_BIRTH,      /* the thread has made another, perhaps in a new process */
	OCCURRENCE_START,      /* a newborn thread is about to run */
	OCCURRENCE_EXEC,       /* a new program is about to run */
	OCCURRENCE_THREAD_EXIT,
	OCCURRENCE_PROCESS_EXIT, /* the thread is its last, and is gone already */
	OCCURRENCE_SIGNAL,       /* one is about to be delivered, whatever will come of it */
	OCCURRENCE_HANDLER,      /* a signal handler is about to run; the pc is on it */
	OCCURRENCE_SYSCALL_ENTRY,
	OCCURRENCE_SYSCALL_EXIT,
	OCCURRENCE_INTERRUPT_STOP, /* see thread_interrupt() */
};

/* Something that has happened in a traced process. */
struct occurrence {
	enum occurrence_kind kind;
	struct thread *thread;
	struct thread *child;
	int wait_status;
	const siginfo_t *signal;
	const struct syscall_request *syscall; /* needs tracer->traces_syscalls */
	int64_t result;
};

/* Any of the functions may be NULL. */
struct provider {
	const char *name;

	/* Makes the provider's state, and any probes that always exist. */
	void *(*create)(struct tracer *tracer);
	void (*destroy)(void *state);

	/* Enables the matching probes that belong to no process. */
	struct error *(*match)(struct match *match);

	/* Whether a description that matches none of those could match in a module. */
	bool (*may_match_modules)(const struct probe_name *description);

	/* Enables the matching probes of one module, and adds their triggers. */
	struct error *(*match_module)(struct match *match);

	/* Nothing matched: an error that says more than that, or else NULL and any advice. */
	struct error *(*explain)(struct match *match, struct buffer *advice);

	void (*observe)(void *state, struct tracer *tracer, const struct occurrence *occurrence);

	/* Whether it has to observe this system call, for the probes that are enabled. */
	bool (*wants_syscall)(const void *state, long number);
};

extern const struct provider *const providers[];
extern const size_t provider_count;

void providers_create(struct tracer *tracer);
void providers_destroy(struct tracer *tracer);

/* Does nothing unless probes fire in the thread's process. */
void providers_observe(struct tracer *tracer, struct occurrence occurrence);

bool providers_want_syscall(const struct tracer *tracer, long number);

/* An error if the user has asked us to stop. Whatever can take long calls it as it goes. */
struct error *match_check_interrupt(const struct match *match);

/* Compiles the clause for the probe and adds it to the probe's routines, unless it is there. */
struct error *match_enable(const struct match *match, struct probe *probe);

/* In place of match_enable(), where another description of the clause has the probe's events. */
void match_note_covered(const struct match *match, struct probe *probe);

/* Notes that the probes just enabled cannot fire unless some process is traced. */
void match_needs_target(const struct match *match);

/* Enables each of the probes that the description matches, by name or by ID. */
struct error *match_enable_among(const struct match *match, struct probe *const *probes,
				 size_t count);

/*
 * The name of a per-process provider, such as "pid123" for the prefix "pid", if the description
 * matches it in this process; otherwise NULL. The caller frees it.
 */
char *match_provider_name(const struct match *match, const char *prefix);

/* Whether a word, such as libc or a.out, means the module. */
bool module_is_named(const struct space *space, const struct module *module, const char *word);

/* Whether the description's module field means match->module. */
bool match_names_module(const struct match *match);

/* A description with no module means all of them, but is seldom aimed at each library. */
bool match_is_aimed_at_module(const struct match *match);

/* The probe of this name in match->module, made if it is new. The strings are copied. */
struct probe *match_module_probe(const struct match *match, struct probe_name name,
				 enum probe_layer layer);
