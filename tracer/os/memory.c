/*
 * There are two ways into a target's memory. process_vm_readv() and process_vm_writev() obey page
 * protections, which suits whatever is done on the program's behalf. /proc/PID/mem overrides them,
 * and so can plant a trap in read-only code: the kernel gives the process a private copy of the
 * page, and the file is not touched.
 */
#include "tracer/os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/bits.h"

size_t memory_copy_in(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t count = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);

	return GREATER(count, 0);
}

size_t memory_gather(pid_t tid, const struct iovec *ours, const struct iovec *theirs, size_t count)
{
	ssize_t size = process_vm_readv(tid, ours, count, theirs, count, 0);

	return GREATER(size, 0);
}

size_t memory_copy_out(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
	struct iovec ours = { (void *)bytes, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t count = process_vm_writev(tid, &ours, 1, &theirs, 1, 0);

	return GREATER(count, 0);
}

bool memory_copy_in_string(pid_t tid, uint64_t address, char *text, size_t size)
{
	size_t count = memory_copy_in(tid, address, text, size);

	return memchr(text, '\0', count) != NULL;
}

int memory_open(pid_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/mem", tid);

	return open(path, O_RDWR | O_CLOEXEC);
}

bool memory_peek(int fd, uint64_t address, void *bytes, size_t size)
{
	return pread(fd, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool poke_at_once(int fd, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(fd, bytes, size, (off_t)address) == (ssize_t)size;
}

/*
 * If we are killed, the kernel ends a write at a page boundary, or a whole number of pages from its
 * start. A write that starts on a boundary makes those the same, so no page is left half written.
 */
bool memory_poke(int fd, uint64_t address, const void *bytes, size_t size)
{
	size_t head = size > SMALLEST_PAGE ? align_up(address, SMALLEST_PAGE) - address : 0;

	return (head == 0 || poke_at_once(fd, address, bytes, head)) &&
	       poke_at_once(fd, address + head, (const char *)bytes + head, size - head);
}

bool memory_poke_words(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
	for (uint64_t at = align_down(address, sizeof(long)); at < address + size;
	     at += sizeof(long)) {
		uint64_t start = GREATER(at, address),
			 end = LESSER(at + sizeof(long), address + size);

		errno = 0;
		long before = ptrace(PTRACE_PEEKTEXT, tid, at, 0), after = before;
		if (errno)
			return false;
		memcpy((char *)&after + (start - at), (const char *)bytes + (start - address),
		       end - start);
		if (after != before && ptrace(PTRACE_POKETEXT, tid, at, after) < 0)
			return false;
	}
	return true;
}
