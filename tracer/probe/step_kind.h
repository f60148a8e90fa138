/* tracer/probe/step_kind.h: what the agent does for a trigger. The agent includes this file. */
#pragma once

enum step_kind {
	STEP_PROBE,   /* runs clauses */
	STEP_SYSCALL, /* bails out if the tracer has to hear of the system call that is next */
	STEP_TRACER,  /* always bails out */
};
