/* tracer/run/hooks.h: the traps that the tracer needs for itself wherever it plants any. */
#pragma once

#include "base/common.h"

struct process;
struct space;

struct thread;

/*
 * Readies the thread's space for traps, adds our own to the modules that are new, and plants all
 * that are not yet planted. The thread is borrowed. The first time, no other may be running.
 */
void hooks_install(struct thread *thread);

/* Does the slow part of that ahead, which needs only the files. */
void hooks_survey(const struct space *space);

/* The same for a program that needs them although no probe does: one with a leak checker. */
void hooks_install_if_expected(struct process *process);
