/* tracer/image/syscalls.h: finding a file's system call instructions. */
#pragma once

#include "tracer/image/layout.h"
#include "tracer/image/survey.h"

struct syscall_sites {
	VECTOR_FIELDS(struct syscall_site);
	bool may_lack_some; /* bytes that look like one are left out, and not proved to be anything
			       else */
};

/* In the order of their addresses. */
void syscall_sites_find(struct layout *layout, struct syscall_sites *out);
