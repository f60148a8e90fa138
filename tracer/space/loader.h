/* tracer/space/loader.h: following the dynamic linker as it maps and unmaps libraries. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct module;
struct process;
struct space;
struct thread;

/* The function that the dynamic linker calls, for debuggers, around each change. */
#define LOADER_HOOK_NAME "_dl_debug_state"

/* The first look at a space, just after exec or on attaching, through a thread that lives. */
void loader_survey_space(struct process *process, pid_t tid, bool at_exec);

/* These say which modules are the executable and the dynamic linker: for a new one, and for all. */
void loader_identify_module(struct space *space, struct module *module);
void loader_identify_program(struct space *space);

/* At LOADER_HOOK_NAME. True if a change is complete, and the list of modules now shows it. */
bool loader_note_change(struct thread *thread, const struct module *linker);
