#include "tracer/os/descriptors.h"

#include <sys/resource.h>

enum { RESERVED_DESCRIPTORS = 16 };

/* The kernel hands out the lowest free number, so a new descriptor's number counts those in use. */
bool descriptor_may_be_kept(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd + RESERVED_DESCRIPTORS < limit.rlim_cur;
}
