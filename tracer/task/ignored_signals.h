/* tracer/task/ignored_signals.h: ignored signals, which wake a sleeper only because we trace it. */
#pragma once

#include "base/common.h"

struct process;
struct thread;

/* A signal for the whole process has been delivered, and has had no effect. */
void ignored_signals_note(const struct process *process);

/* Whether the thread has to stop at its next system call, because such signals are coming. */
bool ignored_signals_call_for_watch(const struct thread *thread);
