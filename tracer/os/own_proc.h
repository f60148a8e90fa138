/*
 * tracer/os/own_proc.h: the paths by which the rescue, inside a target, looks at its own process.
 */
#pragma once

#define PROC_SELF "/proc/self"
#define PROC_OWN_THREADS "/proc/self/task/"

/* These still work when the first thread has exited. */
#define PROC_OWN_MEMORY "/proc/thread-self/mem"
#define PROC_OWN_MAPPINGS "/proc/thread-self/maps"
#define PROC_OWN_DESCRIPTORS "/proc/thread-self/fd/"
