/* tracer/providers/under.h: finding the function that --under names. */
#pragma once

struct error;
struct module;
struct space;
struct probes;

/* Adds the triggers that notice calls of the function, if the module has it. */
void under_watch_module(struct space *space, struct module *module);

/* Fails if no module so far has the function. */
struct error *under_check(const struct probes *probes);

/* At the end of a run: says so if the function was never called. */
void under_report(const struct probes *probes);
