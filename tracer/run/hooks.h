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

/* The same where tracing can do without them. False if they are not in. */
bool hooks_try_install(struct thread *thread);

/* Does the slow part of that ahead of the attach: the search of the files for system calls. */
void hooks_survey(const struct space *space);

/*
 * Calls hooks_install() for a program that needs hooks although no probe does, because it is likely
 * to trace itself, as LeakSanitizer does.
 */
void hooks_install_if_expected(struct process *process);

/*
 * It also installs them if this is true, where it can. If the tracer dies while a thread stands at
 * the entry stop of epoll_wait(), that call fails, unless a hook has displaced it
 * (task/displaced_call.h).
 */
bool hooks_guard_event_loop(const struct process *process);

/* Whether the program has an event loop on epoll, or may come to. */
bool hooks_find_epoll(const struct process *process);
