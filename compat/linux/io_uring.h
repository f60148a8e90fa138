#pragma once

#include_next <linux/io_uring.h>

#ifndef IORING_ENTER_REGISTERED_RING
#define IORING_ENTER_REGISTERED_RING (1U << 4)
#endif

#ifndef IORING_ENTER_EXT_ARG
#define IORING_ENTER_EXT_ARG (1U << 3)

struct io_uring_getevents_arg {
	__u64 sigmask;
	__u32 sigmask_sz, pad;
	__u64 ts;
};
#endif
