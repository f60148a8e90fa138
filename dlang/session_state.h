/* dlang/session_state.h: what the files that make up a session share. */
#pragma once

#include "dlang/output/player.h"
#include "dlang/session.h"
#include "dlang/store/totals.h"

enum { TASK_AREA_COUNT = 2, ALL_PROCESSES = 0 };

/* A thread's buffer, on the tracer's heap. */
struct session_thread {
	struct session *session;
	uint64_t number; /* never used again */
	size_t position; /* among the session's threads */

	struct machine machine;
	struct thread_buffer_state state;     /* unless it is in shared memory */
	uint64_t mishaps_taken[MISHAP_COUNT]; /* so that only the machine writes its counts */
	struct storage areas[AREA_COUNT - AREA_FIRST_OF_THREAD_BUFFER];
	struct budget working_budget, deltas_budget;

	struct task_name last_task;              /* that of its latest firing */
	struct area *set_aside[TASK_AREA_COUNT]; /* its own variables, during that firing */
};

struct session {
	struct session_setting setting;
	const struct catalog *catalog;
	struct machine_image image;

	struct area constants;
	struct storage own_globals, own_global_elements;
	struct area *globals, *global_elements; /* those two, until they are shared */
	struct budget globals_budget, elements_budget;
	struct totals totals;

	VECTOR(struct session_thread *) threads;
	uint64_t threads_added;
	struct map tasks; /* those that have variables */
	struct budget tasks_budget;

	struct buffer rendering; /* see machine_operations.render */
	struct record_queue records;
	uint64_t bytes_recorded; /* for bufpolicy=fill */
	struct player player;
	struct totals_settler elsewhere; /* see session_settle_with() */
	bool is_settled_elsewhere;

	uint64_t mishaps[MISHAP_COUNT]; /* not yet reported */
	bool has_exited, is_full;
	int exit_status;
};

/* session_check.c: whether the program may be enabled under its options. */
struct error *session_check(const struct program *program, const struct options *options);

/*
 * session_thread.c: takes in the thread's aggregation deltas, its counts of mishaps, or a
 * record.
 */
void session_take_deltas(struct session_thread *thread);
void session_take_mishaps(struct session_thread *thread);
void session_queue_record(struct session_thread *thread, const struct record_header *record);

/* session_shared.c: whether a record from shared memory is well formed, and reaches no further. */
bool session_trusts_record(const struct session *session, const struct record_header *record);

/* session_task.c: around a firing, which may be in no task. */
void session_enter_task(struct session_thread *thread, struct task_name name);
void session_leave_task(struct session_thread *thread);

/* session_report.c */
void session_report_fault(struct session *session, const struct probe *probe,
			  const struct routine *routine, const struct fault *fault);
void session_report_drops(struct session *session);
void session_report_cut_strings(const struct session *session);
