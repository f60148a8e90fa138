/*
 * tracer/task/syscall/short_io_piece.h: what is left to do of a call that has returned a part of
 * its work.
 */
#pragma once

#include "base/common.h"

struct syscall_request;
struct thread;

/* Enough room for a piece to cover all that is left of a call. */
size_t short_io_room_needed(const struct syscall_request *whole);

/* Whether `whole`, if it returned `done`, has left something out. */
bool short_io_has_more(struct thread *thread, const struct syscall_request *whole, int64_t done);

/*
 * A peek leaves its data in the socket, so its piece is the whole call, with a result of its own.
 */
bool short_io_starts_over(const struct syscall_request *whole);

/*
 * The thread's call, for what is left to do. Arguments that it needs in memory are written to
 * `room`; if that is too small, the piece covers only a part. False if nothing is left.
 */
bool short_io_next_piece(struct thread *thread, struct range room, struct syscall_request *piece);

/*
 * Whether a call with work left is one that can wait for it. Many end short for reasons of their
 * own, and count only if something is known to have interrupted them.
 */
bool short_io_may_wait_for_more(struct thread *thread, const struct syscall_request *whole,
				bool was_interrupted);

/* At an interrupt stop: the total with which the call returns, or UINT64_MAX if it wants all. */
uint64_t short_io_enough(struct thread *thread, const struct syscall_request *whole);

/* The descriptor of a socket that the call's data goes through, or -1. */
int short_io_socket(const struct thread *thread, const struct syscall_request *whole);
