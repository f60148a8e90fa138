/* tracer/probe/script/vm_structs.h: the layout that HotSpot publishes for debuggers. */
#pragma once

#include "base/common.h"

struct script_walk;

/* With no field, it stands for the size of the type. */
struct vm_name {
	const char *type, *field;
};

#define VM_ABSENT UINT64_MAX

/*
 * Gives each field's offset, or for a static one its address as linked, or VM_ABSENT. False if the
 * library has yet to fill in its tables.
 */
bool vm_structs_read(struct script_walk *walk, const struct vm_name *names, size_t count,
		     uint64_t *values);
