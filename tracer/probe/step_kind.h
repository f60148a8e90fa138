/* tracer/probe/step_kind.h: what the agent does for a trigger. The agent includes this file. */
#pragma once

enum step_kind {
	STEP_PROBE,       /* runs clauses */
	STEP_SYSCALL,     /* bails out if the tracer has to hear of the system call that is next */
	STEP_LOCK,        /* makes a note for the plockstat probes; see locks.h */
	STEP_SYSCALL_END, /* the instruction after one */
	STEP_HOLD,        /* puts off a return probe; see tail_calls.h for this and the next two */
	STEP_FIRE_HELD,
	STEP_DROP_HELD,
	STEP_BEGIN_UNDER, /* see narrow.h */
	STEP_END_UNDER,
	STEP_TRACER, /* always bails out */
};
