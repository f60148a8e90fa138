/* tracer/providers/runtimes.h: what language runtimes need before their static probes fire. */
#pragma once

struct buffer;
struct process;
struct thread;
struct usdt_note;

/* The name of another probe whose semaphore must be raised with this one's, or NULL. */
const char *runtimes_companion(const struct usdt_note *note);

/*
 * For a thread at the very start of a program: adds to its environment what the script's probes
 * need there, unless the user has set that variable.
 */
void runtimes_prepare(struct thread *thread);

/* The probe has been enabled: tells the user if they have yet to switch something on. */
void runtimes_advise(const struct process *process, const struct usdt_note *note);

/* Appends what is known about a provider, given as a glob, that has matched nothing. */
void runtimes_explain(const char *provider, struct buffer *advice);
