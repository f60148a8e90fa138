/* cmd/targets.h: hands the processes that the user named to a tracer. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct error;
struct invocation;
struct log;
struct options;
struct tracer;

/* Starts or attaches to each in turn. *first is the value of $target, and stays 0 with none. */
struct error *targets_take(const struct invocation *invocation, const struct options *options,
			   const struct log *log, struct tracer *tracer, pid_t *first) MUST_CHECK;
