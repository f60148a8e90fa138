/* tracer/providers/plockstat.h: the sites of the plockstat provider. */
#pragma once

struct module;
struct process;

/* Once every description has been tried on the module, so that its probes are all known. */
void plockstat_watch_module(struct process *process, struct module *module);
