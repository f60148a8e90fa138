/* tracer/providers/syscall_forms.h: arguments of today's calls, in the forms of classic ones. */
#pragma once

#include "base/common.h"

struct hit;

/* A call that is about to fire under a classic name. */
struct classic_call {
	struct hit *hit;
	const uint64_t *arguments; /* of the call that is really made */
	bool has_returned;         /* then the hit has the result, and no arguments */
	int64_t result;
};

typedef void form_converter(const struct classic_call *call);

/* Each is named for the classic call and the one that is made. */
form_converter open_from_openat2, stat_from_statx, getdents_from_getdents64;
form_converter utime_from_utimensat, utimes_from_utimensat;
form_converter poll_from_ppoll, select_from_pselect6, epoll_wait_from_epoll_pwait2;
