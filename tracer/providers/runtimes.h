/* tracer/providers/runtimes.h: what language runtimes need before their static probes fire. */
#pragma once

#include <stdbool.h>

struct buffer;
struct probe_name;
struct process;
struct thread;
struct probes;
struct usdt_note;

/* What earlier releases of the runtime called the probe, or NULL. */
const char *runtimes_older_name(const struct usdt_note *note);

/* Another probe, whose semaphore must be raised with this one's. */
struct companion {
	const char *probe;      /* NULL if there is none */
	const char *gate_is_in; /* a function */
};

struct companion runtimes_companion(const struct usdt_note *note);

/*
 * For a thread at the very start of a program: adds to its environment what the script's probes
 * need there, unless the user has set that variable.
 */
void runtimes_prepare(struct thread *thread);

/* The probe has been enabled: tells the user if they have yet to switch something on. */
void runtimes_advise(const struct process *process, const struct usdt_note *note);

/*
 * Whether only a firing can show that the program has switched the probe on. If no such firing has
 * been noted by the end of the run, runtimes_report() gives the advice.
 */
bool runtimes_await_firing(const struct usdt_note *note);
void runtimes_note_firing(struct probes *probes, const struct usdt_note *note);
void runtimes_report(struct probes *probes);

/* Appends what is known about a description that has matched nothing. */
void runtimes_explain(const struct probe_name *description, struct buffer *advice);
