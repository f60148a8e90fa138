/* The thread pointer points at a control block of two words, and the static blocks follow. */
#include "arch/tls.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { CONTROL_BLOCK_SIZE = 16 };

const size_t tls_vector_offset = 0;

uint64_t tls_thread_pointer(pid_t tid, UNUSED const struct registers *registers)
{
	uint64_t pointer = 0;
	struct iovec set = { &pointer, sizeof pointer };

	return ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &set) == 0 ? pointer : 0;
}

uint64_t tls_static_block(uint64_t thread_pointer, uint64_t distance)
{
	return thread_pointer + distance;
}

uint64_t tls_executable_distance(struct range block_as_linked, uint64_t alignment)
{
	return CONTROL_BLOCK_SIZE + (block_as_linked.start - CONTROL_BLOCK_SIZE) % alignment;
}
