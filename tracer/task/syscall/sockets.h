/*
 * tracer/task/syscall/sockets.h: questions about a socket or terminal of a thread at an interrupt
 * stop.
 */
#pragma once

#include "base/common.h"

struct thread;

/* An option of level SOL_SOCKET. False if there is no way to ask. */
bool socket_get_option(struct thread *thread, int fd, int option, void *value, size_t size);

bool socket_is_stream(struct thread *thread, int fd);

/* Whether the next call would report a broken connection. Asking leaves the error in place. */
bool socket_has_error(struct thread *thread, int fd);

bool socket_has_data(struct thread *thread, int fd);

/* The least number of bytes that a read waits for. */
uint64_t socket_low_water_mark(struct thread *thread, int fd);

/* The same of a terminal, or 1 for any other device. */
uint64_t terminal_low_water_mark(struct thread *thread, int fd);
