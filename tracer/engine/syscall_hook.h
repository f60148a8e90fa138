/* tracer/engine/syscall_hook.h: hearing of the few system calls that can collide with a patch. */
#pragma once

struct module;
struct space;
struct syscall_set;

/* Adds the hook to each instruction of the module that may make such a call. */
void syscall_hook_add(struct space *space, struct module *module);

/* A process with several threads needs the hook on a few more system calls. */
void syscall_hook_note_new_thread(struct space *space);

/* The system calls for which the agent must bail out, where the hook is a jump. */
void syscall_hook_list(const struct space *space, struct syscall_set *out);
