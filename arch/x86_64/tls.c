/* The static blocks lie below the thread pointer, and the control block above it. */
#include "arch/tls.h"

const size_t tls_vector_offset = 8;

uint64_t tls_static_block(uint64_t thread_pointer, uint64_t distance)
{
	return thread_pointer - distance;
}

uint64_t tls_executable_distance(struct range block_as_linked, uint64_t alignment)
{
	return align_up(block_as_linked.end, alignment) - block_as_linked.start;
}
