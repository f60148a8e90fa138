/* tracer/control/remainder.h: what is left to do of a read or a write that came out short. */
#pragma once

#include "base/common.h"

struct syscall_request;
struct thread;

/* The call that moves more of `whole`. False if that is complete, or is no transfer. */
bool remainder_next_piece(struct thread *thread, const struct syscall_request *whole, int64_t done,
			  struct syscall_request *piece);

/* Whether a call with that piece left would have gone on untraced, and can safely be made to. */
bool remainder_is_owed(struct thread *thread, const struct syscall_request *piece);
