/* dlang/output/destination.h: the actions that work on where the output goes. Each flushes it. */
#pragma once

#include "base/common.h"

struct error;
struct sink;

struct destination {
	struct sink *sink;
	int original_fd;
};

void destination_init(struct destination *destination, struct sink *sink);

/* Leaves the sink writing to where it first did. */
void destination_deinit(struct destination *destination);

/* freopen(): appends to a file from now on, or for "" goes back to the original. */
struct error *destination_reopen(struct destination *destination, const char *path);

/* ftruncate(). It does nothing to a terminal or a pipe. */
struct error *destination_truncate(struct destination *destination);

/* system(): runs the shell with these arguments, which a NULL ends, and waits for it. */
struct error *destination_run(struct destination *destination, const char *const *arguments);
