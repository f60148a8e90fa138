/* tracer/providers/under.h: finding the function that --under names. */
#pragma once

#include <stdbool.h>

struct error;
struct module;
struct process;
struct space;
struct probes;

/* Adds the triggers that notice calls of the function, if the module has it. */
void under_watch_module(struct process *process, struct module *module);

/* Whether no module defines or imports the function, so that it can only be a script's. */
bool under_lacks_native_function(const struct space *space);

/* Fails if no module so far has the function. */
struct error *under_check(const struct probes *probes);

/* At the end of a run: says so if the function was never called. */
void under_report(const struct probes *probes);
