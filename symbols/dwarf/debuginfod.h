/* symbols/dwarf/debuginfod.h: debug files from the servers that DEBUGINFOD_URLS names. */
#pragma once

#include "base/error.h"

struct object;

/* One user's dealings with the servers. */
struct debuginfod {
	/* Asked during a download, at least once a second and after any signal. */
	bool (*may_wait)(void *context, uint64_t waited_ns);
	void *context;
	bool is_silent; /* a request went unanswered, so no more are made */
};

/* Unless the user has named a server, nothing here touches the network. */
bool debuginfod_is_enabled(void);

/* The caller owns *fd and *path. The build-id is in hexadecimal. */
struct error *debuginfod_fetch(struct debuginfod *servers, const char *build_id, int *fd,
			       char **path) MUST_CHECK;

/* Gets a debug file, with its symbols, for an object that has none. `servers` may be NULL. */
struct error *debuginfod_supply(struct debuginfod *servers, struct object *object) MUST_CHECK;
