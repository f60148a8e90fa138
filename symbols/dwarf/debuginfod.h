/* symbols/dwarf/debuginfod.h: debug files from the servers that DEBUGINFOD_URLS names. */
#pragma once

#include "base/error.h"

struct object;

/* Unless the user has named a server, nothing here touches the network. */
bool debuginfod_is_enabled(void);

/* The caller owns *fd and *path. The build-id is in hexadecimal. */
struct error *debuginfod_fetch(const char *build_id, int *fd, char **path) MUST_CHECK;

/* Gets a debug file, with its symbols, for an object that has none. */
struct error *debuginfod_supply(struct object *object) MUST_CHECK;
