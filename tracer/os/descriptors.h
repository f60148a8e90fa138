/*
 * tracer/os/descriptors.h: the tracer's budget of file descriptors.
 *
 * Letting a process go means opening files in /proc, so the last descriptors below the limit are
 * kept for files that are closed again at once.
 */
#pragma once

#include <stdbool.h>

/* The end of each message about something that is given up for want of a descriptor. */
#define DESCRIPTORS_ADVICE "the tracer is at its limit of open files; raise ulimit -Hn"

/* Whether a descriptor that has just been opened may stay open. */
bool descriptor_may_be_kept(int fd);
