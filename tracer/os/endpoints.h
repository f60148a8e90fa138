/* tracer/os/endpoints.h: what a target's sockets are connected to. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/*
 * What a descriptor refers to: a path, "pipe:[123]", "TCP:[127.0.0.1:80->127.0.0.1:4321]" or the
 * like. The caller frees it. NULL if the descriptor is not open.
 */
char *file_describe(pid_t pid, pid_t tid, int fd);

/* Whether it is a netlink socket for NETLINK_ROUTE. */
bool socket_is_for_routing(pid_t tid, int fd);
