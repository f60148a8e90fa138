/* tracer/probe/step_kind.h: what a trigger comes to inside the target. The agent includes it. */
#pragma once

enum step_kind {
	STEP_PROBE,   /* runs clauses */
	STEP_SYSCALL, /* bails out if the tracer has to hear of the system call that is next */
	STEP_TRACER,  /* always bails out */
};
