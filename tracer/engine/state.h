/* tracer/engine/state.h: what the engines add to a space, a site and a thread. */
#pragma once

#include "tracer/probe/locks.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"

struct engine_space {
	struct probe_space probe;
	struct engines *engines;
	bool has_had_threads;      /* see syscall_hook.c */
	struct jump_engine *jumps; /* NULL until it has a site */
};

struct engine_site {
	struct probe_site probe;
	uint32_t hits;         /* those that it has had as a trap */
	const char *must_trap; /* why, once a jump has been tried and taken out */
};

/* From the hook on a call such as mmap() until that call has ended; see remap.c. */
struct remapping {
	enum { REMAPS_NOTHING, REMAPS_OUR_MEMORY, REMAPS_CODE } kind;
	struct memory_call call;
};

/* Likewise for a call that bears on the process's name; see jump/execname.c. */
enum renaming_state { RENAMES_NOTHING, RENAMES_ITSELF, MAY_OPEN_NAME };

struct engine_thread {
	struct probe_thread probe;
	struct remapping remapping;
	enum renaming_state renaming;
	struct locks locks;           /* while it has no thread buffer */
	struct thread_buffer *buffer; /* NULL unless the agent can run in it */
};

static inline struct engine_space *engine_space(const struct space *space)
{
	return CONTAINER_OF(space, struct engine_space, probe.space);
}

static inline struct engine_site *engine_site(const struct site *site)
{
	return CONTAINER_OF(site, struct engine_site, probe.site);
}

static inline struct engine_thread *engine_thread(const struct thread *thread)
{
	return CONTAINER_OF(thread, struct engine_thread, probe.thread);
}
