/*
 * tracer/run/enable.h: trying the program's descriptions on processes and modules as they appear.
 */
#pragma once

struct clause;
struct error;

struct process;
struct tracer;

/*
 * Tries every description on the modules that are new, and plants their traps if a thread is
 * stopped.
 */
void match_new_modules(struct process *process);

/* The error for a clause that matches no probe, with the advice of the providers. */
struct error *match_explain_nothing(struct tracer *tracer, const struct clause *clause);

/* At the end of a run: names the descriptions that -Z has let pass, and that never matched. */
void match_report_unmatched(struct tracer *tracer);
