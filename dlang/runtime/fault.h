/* dlang/runtime/fault.h: the ways in which a clause can fail. */
#pragma once

#include <stdint.h>

/* DTRACEFLT_*, as ERROR's arg4 gives them. */
enum fault_code {
	FAULT_UNKNOWN,
	FAULT_BAD_ADDRESS,
	FAULT_BAD_ALIGNMENT,
	FAULT_ILLEGAL_OPERATION,
	FAULT_DIVIDE_BY_ZERO,
	FAULT_NO_SCRATCH,
	FAULT_KERNEL_PRIVILEGE,
	FAULT_USER_PRIVILEGE,
	FAULT_TUPLE_OVERFLOW,
	FAULT_BAD_STACK,
	FAULT_BAD_SIZE,
	FAULT_BAD_INDEX,
	FAULT_OPTIMISED_OUT, /* our own */
};

/* The value of a FAULT_OPTIMISED_OUT that has no variable's name to show. */
#define NAMELESS_VALUE UINT64_MAX
