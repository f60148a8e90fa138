/* tracer/control/exposure.h: the order in which to seize threads, and to let them go. */
#pragma once

#include <sys/types.h>

struct pid_list;

/* Puts first the threads that should be seized first and let go last. */
void exposure_sort(pid_t pid, struct pid_list *tids);
