/* The thread pointer points at a control block of two words, and the static blocks follow. */
#include "arch/tls.h"

enum { CONTROL_BLOCK_SIZE = 16 };

const size_t tls_vector_offset = 0;

uint64_t tls_static_block(uint64_t thread_pointer, uint64_t distance)
{
	return thread_pointer + distance;
}

uint64_t tls_executable_distance(struct range block_as_linked, uint64_t alignment)
{
	return CONTROL_BLOCK_SIZE + (block_as_linked.start - CONTROL_BLOCK_SIZE) % alignment;
}
