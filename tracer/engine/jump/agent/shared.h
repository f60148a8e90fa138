/*
 * tracer/engine/jump/agent/shared.h: the memory through which the agent and the tracer talk.
 *
 * The target can write all of it, so the tracer follows no pointer here and checks every number.
 * Each member has one writer, which the comments name, but for the request and the globals.
 */
#pragma once

#include "arch/jump.h"
#include "dlang/runtime/machine.h"
#include "tracer/engine/call_duty.h"
#include "tracer/engine/jump/agent/clock.h"
#include "tracer/engine/jump/agent/stack_table.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/held_table.h"
#include "tracer/probe/hit_state.h"
#include "tracer/probe/locks.h"
#include "tracer/task/rescue_tables.h"

enum {
	RING_SIZE = 256 << 10,
	ASKER_SLOTS = 64,

	COPIED_WORDS = 480,   /* of the global variables: see struct plan_needs */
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
	/* Any thread adds 1 to these. See ../terminal.c for the second. */
	uint32_t doorbell;
	uint32_t record_count;

	/* Who has rung: each puts its ID in the slot that this hashes to, and says so if it was
	 * taken. */
	uint32_t askers[ASKER_SLOTS];
	uint32_t has_other_askers;

	/* The tracer's. */
	_Alignas(64) struct guard guard;
	uint8_t duties[SYSCALL_SET_SIZE]; /* enum call_duty, by the call's number */
	const struct plan_call
		*call_plans; /* likewise; NULL until the agent first fires their probes */
	uint32_t watches_new_code;
	uint32_t records_played; /* the count, as of records that are on the terminal */
};

/* What else they share. */
struct space_tables {
	struct stack_table stacks;
	struct held_table held;
};

/*
 * A thread takes it only if it is all 0. The tracer has it once it wants it and no thread
 * holds it.
 */
union globals_lock {
	struct {
		uint32_t holder; /* a thread's ID */
		uint32_t is_wanted;
	};
	uint64_t both;
};

/* The page before the global variables, which all threads of all processes share. */
struct globals_page {
	union globals_lock lock;
	uint32_t has_sleepers;
	uint32_t turn; /* the futex that they sleep on: whoever wakes one adds 1 */

	_Alignas(64) uint64_t version; /* grows whenever the COPIED_WORDS may have changed */
};

/* The thread sets it, rings the doorbell and waits. The tracer clears it. */
enum request {
	REQUEST_NONE,
	REQUEST_ROOM_FOR_RECORDS,
	REQUEST_ROOM_FOR_DELTAS,
	REQUEST_ANSWER,   /* to the stack_question */
	REQUEST_BAIL_OUT, /* the tracer is to finish the call-out */
};

enum bail_out_point {
	BEFORE_STEP, /* nothing of it has been done */
	AT_BODY,     /* the clause's predicate has held */
	AT_FAULT,
};

/* How far the call-out got. */
struct bail_out {
	uint32_t step, clause;
	uint32_t point;
	struct fault fault;
	uint64_t timestamp; /* as its predicate read it, or 0 */
};

/* A system call that the agent has seen begin. Whoever sees it end closes it. */
struct followed_call {
	uint64_t end_pc; /* 0 if there is none */
	uint64_t number;
	uint64_t serial; /* tells it from the thread's other calls */
};

/* The latest reading of the thread's CPU clock. */
struct cpu_reading {
	uint64_t cpu_ns, timestamp;
	uint64_t firing; /* the latest that has read vtimestamp */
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
	uint64_t records_taken;  /* a count of bytes, as is records_given */
	uint32_t stops_at_calls; /* the tracer will see the next system call for itself */
	uint32_t has_execname, execname_in_use;
	char execnames[2][TASK_NAME_SIZE];
	uint64_t watched_signals, blocked_signals; /* the second is a part of the first */
	uint32_t is_guarded;
	struct space_page *space_page;
	struct stack_table *stack_table;
	struct trail *trails;
	struct held_table *held_table;
	struct hit_state *hit_state;
	uint8_t *ring;
	struct area areas[AREA_COUNT];

	/* The thread's. */
	uint32_t request;
	uint32_t uses_deltas;
	uint64_t records_given;
	struct bail_out bail_out;
	struct followed_call call;
	struct unrestartable_sleep sleep; /* for the rescue; the tracer too may end it */
	struct stack_question question;
	struct agent_tally tally;
	struct locks locks; /* the tracer's too, at a trap */
	struct thread_buffer_state state;

	/* The thread's, and of no concern to the tracer. */
	struct agent_clock clock;
	uint64_t records_written;
	uint32_t firing_number;   /* see number_firing() */
	uint64_t globals_version; /* of the copy in AREA_GLOBALS */
	struct area true_globals;
	const struct plan_program *program;
	const struct plan_step *step;
	uint64_t pc; /* where the program seems to be */
	struct cpu_reading cpu_reading;
	struct machine_image image;
	struct firing firing;
	struct machine machine;
};
