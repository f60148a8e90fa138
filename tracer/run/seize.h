/* tracer/run/seize.h: taking hold of every thread of a process that runs. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct error;
struct process;

/* After process_begin_attach(). If it fails, the process may be gone or have some threads held. */
struct error *seize_all_threads(struct process *process);

/* Whether the thread has exited, or is ours already and so will give a wait event. */
bool seize_is_needless(pid_t tid);
