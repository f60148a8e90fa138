/*
 * cmd/signals.h: lets no catchable signal end or stop the program while a target holds its traps.
 *
 * This module also defines fatal().
 */
#pragma once

#include "base/common.h"

struct command;
struct console;
struct tracer;

/* Borrows the console for the rest of the program. */
void signals_init(struct console *console);

/* Gives a command the mask and the ignored signals that this program was started with. */
void signals_pass_to_command(struct command *command);

/* Signals now become requests to this tracer; with NULL they have their usual effect again. */
void signals_guard(struct tracer *tracer);

/*
 * For a step that may wait without end, such as reading a library from a pipe, and that leaves
 * the tracer alone: meanwhile a signal abandons the tracer rather than waiting for it.
 */
void signals_set_impatient(bool impatient);

/* For the prompt: from now on SIGINT ends a run and never the program, and SIGTERM ends both. */
void signals_outlive_interrupts(void);

/* Once the tracer has let go: dies of the signal that ended the run, unless it was an interrupt. */
void signals_die_if_killed(void);

/* Dies of the signal, unless this program was started with it ignored. */
void signals_die_of(int number);
