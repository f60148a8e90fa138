/* The static blocks lie below the thread pointer, and the control block above it. */
#include "arch/tls.h"

#include "arch/x86_64/registers.h"

const size_t tls_vector_offset = 8;

uint64_t tls_thread_pointer(UNUSED pid_t tid, const struct registers *registers)
{
	return registers->words[WORD_FS_BASE];
}

uint64_t tls_static_block(uint64_t thread_pointer, uint64_t distance)
{
	return thread_pointer - distance;
}

uint64_t tls_executable_distance(struct range block_as_linked, uint64_t alignment)
{
	return align_up(block_as_linked.end, alignment) - block_as_linked.start;
}
