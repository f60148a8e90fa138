/* tracer/probe/calls.h: a thread's latest system call, as calltext and its kin show it. */
#pragma once

#include "tracer/probe/decode/call.h"

struct form;
struct logged_call;
struct probe;
struct thread;

struct resumption;

struct early_entry {
	uint64_t sp;
	long number;
};

struct thread_call {
	struct call_host host;
	struct decoded_call decoded;

	bool is_open; /* its entry probe has had its turn, and its return probe has not */
	struct syscall_request request;
	uint64_t blocks_at_ns; /* when its blocked probe is due; 0 if none is to come */

	/* Where the agent has had a part in the call. */
	const struct resumption *resumption; /* of the probe that is to fire now */
	const struct logged_call *logged;    /* the end of a past call, while its probes fire */
	VECTOR(struct early_entry) early_entries;
};

/* The probes of a call that fires no others, and for which its thread need not stop. */
struct plain_call {
	const struct probe *entry, *exit;
	const struct form *form; /* if it is to be captured, as only a deferred one can be */
};

/* The entry probe has fired for the call that the thread is about to make. A handler may come
 * first. */
void calls_note_early_entry(struct thread *thread, long number);
bool calls_entry_is_early(struct thread *thread);

/* At the entry of a call. True, and only once, if it is such a one. */
bool calls_take_early_entry(struct thread *thread, long number);

/* Whether a clause of the probe, which may be NULL, needs the call to be captured. */
bool probe_decodes_call(const struct probe *probe);

/* With a name, these capture what the arguments point at. With NULL there is nothing to show. */
void calls_enter(struct thread *thread, const char *name, const struct syscall_request *request);
void calls_return(struct thread *thread, int64_t result);

/* The thread is ending. */
void calls_abandon(struct thread *thread);

/* NULL if none was captured. */
struct decoded_call *calls_latest(const struct thread *thread);

/* Appends the whole path that an argument names, if it is a path or a descriptor. */
void calls_append_path(const struct thread *thread, size_t index, struct buffer *out);
