/* tracer/providers/sample_calls.h: what can be measured of a subject's time in system calls. */
#pragma once

#include "base/common.h"

struct preemptor;
struct subject;
struct thread;

/*
 * How much preemptor_borrowed_ns() has grown since this was last asked for the subject, or 0 unless
 * the subject was in a call then and so `may_have_lent` it. Its account is charged with that.
 */
uint64_t calls_take_back_borrowed(struct subject *subject, const struct preemptor *preemptor,
				  bool may_have_lent);

/*
 * At each system call stop of a thread that stops at both ends of every call. At an exit it gives
 * the call's CPU time, and otherwise 0.
 */
uint64_t calls_time(struct subject *subject, const struct thread *thread,
		    const struct preemptor *preemptor, bool is_chosen);
