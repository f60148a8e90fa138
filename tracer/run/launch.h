/* tracer/run/launch.h: starting a command under trace. */
#pragma once

#include <sys/types.h>

struct command;
struct error;
struct tracer;

/* Leaves the command held before its first instruction. */
struct error *launch_command(struct tracer *tracer, const struct command *command, pid_t *pid);
