/* tracer/control/sockets.h: questions about a socket of a thread that is at an interrupt stop. */
#pragma once

#include "base/common.h"

struct thread;

/* An option of level SOL_SOCKET. False if there is no way to ask. */
bool socket_get_option(struct thread *thread, int fd, int option, void *value, size_t size);

bool socket_is_stream(struct thread *thread, int fd);

/* Whether the next call would report an error. Asking leaves the error in place. */
bool socket_has_error(struct thread *thread, int fd);
