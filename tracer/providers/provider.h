/* tracer/providers/provider.h: a source of probes. Each is one row in provider.c. */
#pragma once

#include "tracer/probe/match.h"
#include "tracer/task/occurrence.h"

struct buffer;
struct syscall_set;

/* Any of the functions may be NULL. */
struct provider {
	const char *name;

	/*
	 * Makes the provider's state, and any probes that always exist. State for each thread goes
	 * into a map by thread ID there, and is dropped at OCCURRENCE_THREAD_EXIT and
	 * OCCURRENCE_EXEC.
	 */
	void *(*create)(struct probes *probes);
	void (*destroy)(void *state);

	/* Enables the matching probes that belong to no process. */
	struct error *(*match)(struct match *match);

	/* Whether a description that matches none of those could match in a module. */
	bool (*may_match_modules)(const struct probe_name *description);

	/* Enables the matching probes of one module, and adds their triggers. */
	struct error *(*match_module)(struct match *match);

	/* Nothing matched: an error that says more than that, or else NULL and any advice. */
	struct error *(*explain)(struct match *match, struct buffer *advice);

	void (*observe)(void *state, struct probes *probes, const struct occurrence *occurrence);

	/* Whether it has to observe this system call, for the probes that are enabled. */
	bool (*wants_syscall)(const void *state, long number);
};

extern const struct provider *const providers[];
extern const size_t provider_count;

void providers_create(struct probes *probes);
void providers_destroy(struct probes *probes);
void *provider_state(const struct probes *probes, const struct provider *provider);

/* Does nothing unless probes fire in the thread's process. */
void providers_observe(struct probes *probes, const struct occurrence *occurrence);

/* Adds the system calls that some provider has to observe, but for one, which may be NULL. */
void providers_list_syscalls(const struct probes *probes, const struct provider *but,
			     struct syscall_set *out);
