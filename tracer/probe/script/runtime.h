/* tracer/probe/script/runtime.h: what a runtime implements. Each is one file and one row. */
#pragma once

#include "symbols/cfi.h"

struct script_walk;

struct runtime {
	const char *signature; /* a symbol that only the runtime's own module defines */

	/* Its frames are not on the machine's stack, so a saved copy of that does not hold them. */
	bool has_own_stack;

	/*
	 * Learns the layout of the runtime's structures, which then serves every process that maps
	 * the same file. NULL if it is too early to tell, or after walk_refuse().
	 */
	const void *(*open)(struct script_walk *walk);

	/* Adds the thread's frames, innermost first, and says where they belong. */
	void (*add_frames)(struct script_walk *walk, const void *layout);

	/* Optional: cfi_step() for the code that the runtime generates. */
	enum cfi_outcome (*step)(struct script_walk *walk, const void *layout,
				 struct cfi_frame *frame);
};

extern const struct runtime hotspot_runtime, perl_runtime, php_runtime, python_runtime,
	ruby_runtime, v8_runtime;
