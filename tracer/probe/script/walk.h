/*
 * tracer/probe/script/walk.h: one taking of a stack, as a runtime sees it.
 *
 * A runtime adds the script's frames, and gives each run of them a place: the native frame that it
 * replaces. Frames that get no place come after all native frames.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "tracer/probe/script/peek.h"
#include "tracer/probe/unwind.h"

struct module;

#define NO_PLACE SIZE_MAX

struct script_frame {
	uint64_t symbol_id;
	size_t place; /* an index among the native frames, or NO_PLACE */
	size_t order;
};

struct script_walk {
	struct thread *thread;
	const struct module *module; /* that of the runtime whose turn it is */
	struct peek peek;
	struct buffer function, file; /* of the frame that is being read */

	/* The rest is for walk.c and script.c. */
	size_t limit;
	bool shows_native, needs_places, is_refused;
	bool is_rehearsal; /* see script_expect_stack() */
	VECTOR(struct script_frame) frames;
	size_t first_frame, first_unplaced; /* of this turn */
	size_t last_place;
	VECTOR(size_t) loop_ends; /* counts of frames */

	struct unwinder unwinder;
	VECTOR(struct cfi_frame) native; /* as far as anyone has asked */
	bool native_has_ended;
};

/* A zeroed walk is ready to begin, and can serve for one stack after another. */
void walk_begin(struct script_walk *walk, struct thread *thread, size_t limit, bool shows_native);
void walk_deinit(struct script_walk *walk);
void walk_begin_turn(struct script_walk *walk, const struct module *module);

/* --- The runtime --- */

/* The address of one of its symbols, or 0. */
uint64_t walk_symbol(const struct script_walk *walk, const char *name);

/* Tells the user that this release, such as "Python 3.9", is not one of those `known`. */
void walk_refuse(struct script_walk *walk, const char *known, const char *format, ...)
	PRINTF_LIKE(3, 4);

uint64_t walk_thread_pointer(const struct script_walk *walk);

/* The address of the thread's block of its thread-local variables, or 0. */
uint64_t walk_thread_block(struct script_walk *walk);

/* --- The script's frames --- */

/* Past the limit a walk may have to go on to find a place, but need not read names. */
bool walk_goes_on(const struct script_walk *walk);
bool walk_has_room(const struct script_walk *walk);

/* Takes the names from walk->function and walk->file, and empties them. 0 is no line. */
void walk_add_frame(struct script_walk *walk, unsigned line);

/* The same for a part of the runtime itself, which is shown only among native frames. */
void walk_add_builtin(struct script_walk *walk);

/* --- Their places. Each of these is about the frames added since the last. --- */

/* The native frame at an index, innermost first, or NULL. It is valid until the next call. */
const struct cfi_frame *walk_native_frame(struct script_walk *walk, size_t index);

/* Whether a native frame is near enough for the limit, and whether it has been replaced. */
bool walk_may_show(const struct script_walk *walk, size_t index);
bool walk_is_taken(const struct script_walk *walk, size_t index);

/* Whether its code is no file's. It can lie in a gap between the segments of one. */
bool walk_is_generated(const struct script_walk *walk, const struct cfi_frame *frame);

void walk_place_at(struct script_walk *walk, size_t index);

/* For an interpreter that knows the address of some local variable of its loop. */
void walk_place_by_variable(struct script_walk *walk, uint64_t address);

/*
 * For one that only knows which frame each call of its loop began with. It ends a loop after each
 * such frame, and at last gives the address of the loop's function.
 */
void walk_end_loop(struct script_walk *walk);
void walk_place_loops(struct script_walk *walk, uint64_t function);

/* The innermost native frame of that function, or NULL. */
const struct cfi_frame *walk_innermost_loop(struct script_walk *walk, uint64_t function);
