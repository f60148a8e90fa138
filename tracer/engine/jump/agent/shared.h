/*
 * tracer/engine/jump/agent/shared.h: the memory through which the agent and the tracer talk.
 *
 * The target can write all of it, so the tracer follows no pointer here and checks every number.
 * Each member has one writer, which the comments name, but for the request.
 */
#pragma once

#include "arch/jump.h"
#include "dlang/runtime/machine.h"
#include "tracer/task/syscall/set.h"

enum {
	RING_SIZE = 256 << 10,

	MIRRORED_WORDS = 480, /* of the global variables */
	TIMING_PERIOD = 1024, /* under -x stats, one hit in so many is timed */
};

/* The ranges that a call such as mmap() may not touch unless the tracer knows; see guard.c. */
struct guard {
	uint64_t version;           /* odd while the rest is being changed */
	const struct range *ranges; /* in order */
	uint64_t count;
	uint64_t heap_start;
};

/* The page that all threads of an address space share with the tracer. */
struct space_page {
	uint32_t doorbell; /* any thread adds 1 to it */

	_Alignas(64) struct guard guard; /* the tracer's */

	/* The tracer's. The version is odd while the words are being changed. */
	_Alignas(64) uint64_t version;
	uint64_t globals[MIRRORED_WORDS];
};

/* The thread sets it, rings the doorbell and waits. The tracer clears it. */
enum request {
	REQUEST_NONE,
	REQUEST_ROOM_FOR_RECORDS,
	REQUEST_ROOM_FOR_DELTAS,
	REQUEST_BAIL_OUT, /* the tracer is to finish the call-out */
};

/* How far the call-out got. */
struct bail_out {
	uint32_t step, clause;
	uint32_t has_faulted; /* that clause did; otherwise its predicate has held */
	struct fault fault;
	uint64_t timestamp; /* as its predicate read it, or 0 */
};

struct agent_tally {
	uint64_t hits, timed_hits, timed_ns;
};

struct shared_thread_buffer {
	struct jump_anchor anchor;

	/* The tracer's. */
	uint32_t fires;    /* probes fire in this thread */
	uint32_t may_load; /* a fault in a load would reach the tracer, and change nothing */
	uint32_t is_timed;
	uint32_t record_details;
	uint32_t pid, tid;
	uint32_t wants_deltas;
	uint64_t records_taken; /* a count of bytes, as is records_given */
	struct syscall_set watched;
	uint64_t watched_signals, blocked_signals; /* the second is a part of the first */
	struct space_page *space_page;
	uint8_t *ring;
	struct area areas[AREA_COUNT];

	/* The thread's. */
	uint32_t request;
	uint32_t uses_deltas;
	uint64_t records_given;
	struct bail_out bail_out;
	struct agent_tally tally;
	struct thread_buffer_state state;

	/* The thread's, and of no concern to the tracer. */
	uint64_t records_written;
	uint64_t globals_version; /* of the copy in AREA_GLOBALS */
	const struct plan_program *program;
	const struct plan_step *step;
	struct machine_image image;
	struct firing firing;
	struct machine machine;
};
