/*
 * dlang/session_shared.h: what a session needs for a thread whose clauses also run in the agent,
 * inside the target. The two share memory, and nothing that comes from there is trusted.
 */
#pragma once

#include "dlang/runtime/record.h"
#include "dlang/runtime/table.h"
#include "dlang/session.h"

/* The areas that outlast a clause, and so must be the same wherever the thread's clauses run. */
static inline bool area_is_shared(enum area_id id)
{
	return id == AREA_THREAD_LOCALS || id == AREA_THREAD_ELEMENTS || id == AREA_CLAUSE_LOCALS;
}

/*
 * Moves the thread's state and variables into zeroed shared memory, which must last until they are
 * unshared. `areas` is indexed by ID. False if they do not fit.
 */
bool session_share_variables(struct session_thread *thread, struct thread_buffer_state *state,
			     struct area *areas);
void session_unshare_variables(struct session_thread *thread);

/* Of the present catalog and options. */
const struct machine_image *session_image(struct session *session);

/*
 * The same for the global variables, and for good. Those without keys need CATALOG_SCOPE_LIMIT
 * bytes, and the first function tells how many the others need.
 */
size_t session_room_for_global_elements(const struct session *session);
void session_share_globals(struct session *session, struct area *globals, struct area *elements);

/* Whether each record has to be written out before its thread goes on. */
bool session_shows_records_at_once(const struct session *session);

/* Queues a private copy of a record. False if no clause in the agent could have made it. */
bool session_take_record(struct session_thread *thread, const struct record_header *record);

/* Plays the queued records. Firing a probe does so too. */
void session_play(struct session *session);

/* Takes in a table of deltas that is not being changed, and empties it. */
void session_take_table(struct session *session, struct area *deltas);
void session_take_delta(struct session *session, const struct table_cursor *entry); /* just one */

/* `settle` is called before aggregations are read, to have all such tables taken in. */
void session_settle_with(struct session *session, void (*settle)(void *context), void *context);

/* Where a firing that began in the agent goes on in the tracer. */
struct resumption {
	size_t routine;            /* its index in the probe's */
	const struct fault *fault; /* if that routine has faulted; otherwise its body is next */
	uint64_t timestamp;        /* if its predicate has read one */
};

void session_resume(struct session_thread *thread, const struct probe *probe, struct firing *firing,
		    const struct resumption *resumption);
