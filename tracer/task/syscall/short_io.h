/*
 * tracer/task/syscall/short_io.h: no read or write comes out short just because its thread is
 * traced.
 */
#pragma once

#include "arch/arch.h"

struct thread;

/*
 *	NO_SHORT_IO -> CUT -> BETWEEN_PIECES -> PIECE_PREPARED -> PIECE_RUNNING -> FINISHED
 *	                ^                                               |
 *	                +-----------------------------------------------+
 */
enum short_io_phase {
	PHASE_NOT_SHORT,
	PHASE_FINISHED, /* the next interrupt stop is not to take a short total for a new cut */
	PHASE_CUT,      /* the call or a piece has returned, and has yet to be looked into */
	PHASE_BETWEEN_PIECES,
	PHASE_PIECE_PREPARED,
	PHASE_PIECE_RUNNING,
};

struct short_io {
	enum short_io_phase phase;
	int64_t done;         /* the call's result so far */
	uint64_t enough;      /* see short_io_enough() */
	bool is_waiting;      /* the latest piece only waits for the file to be ready */
	bool has_progressed;  /* in the latest piece */
	bool was_interrupted; /* likewise, for all that we can tell */
	struct registers between_pieces;
};

/* At a call's exit stop. True if it may yet go on, so that its end is not to be told now. */
bool short_io_is_cut_short(struct thread *thread, int64_t result);

/* Last thing at an interrupt stop: sets the thread to move more of the data, if it should. */
void short_io_continue(struct thread *thread);

/* First thing at every stop. True if the stop belonged to that extra call, and needs no more. */
bool short_io_take_stop(struct thread *thread);

/* Whether a stopped thread needs another interrupt stop before it runs on, to continue there. */
bool short_io_is_pending(const struct thread *thread);

/* Sets the thread to finish its short I/O on its own. */
void short_io_before_detach(struct thread *thread);
