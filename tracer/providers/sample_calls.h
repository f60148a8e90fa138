/* tracer/providers/sample_calls.h: what can be measured of a subject's time in system calls. */
#pragma once

#include "base/common.h"

struct preemptor;
struct subject;
struct thread;

/*
 * What the preemptor has borrowed since this was last asked for the subject, if it `may_have_lent`
 * that. Its account is charged with it.
 */
uint64_t calls_take_back_borrowed(struct subject *subject, const struct preemptor *preemptor,
				  bool may_have_lent);

/*
 * At each system call stop of a thread that stops at both ends of every call. At an exit it gives
 * the call's CPU time, and otherwise 0.
 */
uint64_t calls_time(struct subject *subject, const struct thread *thread,
		    const struct preemptor *preemptor, bool is_chosen);
