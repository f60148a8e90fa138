/*
 * tracer/space/restore.h: replaying a space's undo log on its processes.
 *
 * If code cannot be written back, the run ends with an error; see vm_write_back().
 */
#pragma once

#include "tracer/task/undo.h"

struct space;
struct thread;

/* Undoes the writes of those kinds (enum change_kind). No thread of the space may be running. */
void space_undo(struct space *space, unsigned kinds);
void space_undo_jump(struct space *space, uint64_t address);

/* Has a stopped thread unmap our memory of those kinds. No thread may use it any more. */
void space_unmap(struct thread *caller, unsigned kinds);
void space_unmap_at(struct thread *caller, uint64_t address);

/* The same for memory that is not in the log. */
void space_call_munmap(struct thread *caller, struct range range);

/* Undoes every write, in the program's copies of its code too. No thread may be running. */
void space_restore(struct space *space);

/* Tells the user of patches that the program has written over (one for each module) or evades. */
void space_report_lost_sites(const struct space *space);
