/* tracer/engine/syscall_hook.h: hooks on the system call instructions that the tracer has to hear
 * of. */
#pragma once

#include "base/common.h"

struct module;
struct site;
struct space;

/* A set of enum call_duty. */
unsigned syscall_hook_duty(const struct space *space, long number);

/* Adds the triggers that a module needs. False if one cannot stand. */
bool syscall_hook_add(struct space *space, struct module *module);

/* The same for all modules that have hooks, once more calls have duties. It plants them too. */
bool syscall_hook_add_all(struct space *space);

/* More calls need the hook once a process has a second thread. */
void syscall_hook_note_new_thread(struct space *space);

/* The agent follows a call only if the instruction after it has a hook too. */
bool syscall_hook_lacks_end(const struct space *space, const struct site *site);
void syscall_hook_add_end(struct space *space, const struct site *site);

/* False for those that end the thread, or go on in another or somewhere else. */
bool syscall_returns_once(long number);

/* Whether the site has a hook whose call is known, and never needs the tracer. */
bool syscall_hook_follows_call(const struct space *space, const struct site *site);
