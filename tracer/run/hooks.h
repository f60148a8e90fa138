/* tracer/run/hooks.h: the traps that the tracer needs for itself wherever it plants any. */
#pragma once

#include "base/common.h"

struct process;
struct space;

struct thread;

/*
 * Readies the thread's space for traps, adds our hooks to the modules that are new, and plants all
 * new sites. The thread makes inferior calls. The first time, no other thread may be running.
 */
void hooks_install(struct thread *thread);

/* Does the slow part of that ahead of the attach: the search of the files for system calls. */
void hooks_survey(const struct space *space);

/*
 * Calls hooks_install() for a program that needs hooks although no probe does, because it is likely
 * to trace itself, as LeakSanitizer does.
 */
void hooks_install_if_expected(struct process *process);
