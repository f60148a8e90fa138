/* tracer/run/unmatched.h: what is said of a description that matches no probe. */
#pragma once

struct clause;
struct error;
struct tracer;

/* The error for a clause that matches no probe, with the advice of the providers. */
struct error *unmatched_explain(struct tracer *tracer, const struct clause *clause);

/* At the end of a run: names the descriptions that -Z has let pass, and that never matched. */
void unmatched_report(struct tracer *tracer);
