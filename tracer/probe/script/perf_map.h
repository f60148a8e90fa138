/* tracer/probe/script/perf_map.h: the names that a JIT compiler has given to its code. */
#pragma once

#include "base/common.h"

struct perf_map;
struct script_walk;
struct thread;

struct jit_code {
	struct range range;
	const char *name;
};

/* That of the thread's process, as the file is now. It belongs to the address space. */
const struct perf_map *perf_map_of(const struct thread *thread);
void perf_map_destroy(struct perf_map *map); /* takes NULL too */

bool perf_map_is_empty(const struct perf_map *map);

/* The code at an address, or NULL. */
const struct jit_code *perf_map_find(const struct perf_map *map, uint64_t address);

/* Names those native frames that are in no module, and that no runtime has taken. */
void perf_map_add_frames(struct script_walk *walk);
