/*
 * tracer/probe/logged_call.h: one end of a system call, as the agent logs it for the tracer to fire
 * its probes later. This header is freestanding.
 *
 *	| struct logged_call | struct logged_read | bytes, padded to a word | ...
 *
 * The reads are those that capturing the call has made (decode/capture.h). The tracer captures it
 * once more from them, so a log that the target has overwritten is no worse than any of its memory.
 */
#pragma once

#include "arch/arch.h"

struct logged_call {
	uint32_t size; /* with the reads */
	uint32_t cpu, is_return;
	uint64_t timestamp;
	struct syscall_request request;
	int64_t result;
};

struct logged_read {
	uint64_t address;
	uint32_t wanted, size;
	uint8_t bytes[];
};

static inline size_t logged_read_extent(size_t size)
{
	return sizeof(struct logged_read) + align_up(size, sizeof(uint64_t));
}
