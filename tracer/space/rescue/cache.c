/* Reading and writing the process's own code, whatever its protection. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/bits.h"
#include "tracer/os/own_proc.h"
#include "tracer/space/rescue/internal.h"

enum { LARGEST_PAGE = 64 << 10 };

long open_memory(void)
{
	return SYSCALL(openat, AT_FDCWD, PROC_OWN_MEMORY, O_RDWR | O_CLOEXEC);
}

static long transfer(long number, void *bytes, uint64_t address, size_t size)
{
	struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };

	return SYSCALL_OF_SIX(number, SYSCALL(gettid, 0), &ours, 1, &theirs, 1, 0);
}

size_t read_memory(long fd, uint64_t address, uint8_t *bytes, size_t size)
{
	long count = SYSCALL(pread64, fd, bytes, size, address);

	if (count <= 0)
		count = transfer(SYS_process_vm_readv, bytes, address, size);
	return GREATER(count, 0);
}

/*
 * For a process that has no /proc, or no descriptor to spare. The size of a page is found by trial.
 */
static void write_by_mprotect(uint64_t address, const uint8_t *bytes, size_t size)
{
	for (size_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
		uint64_t start = align_down(address, page), length = address + size - start;

		if (SYSCALL(mprotect, start, length, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) {
			copy_bytes((void *)(uintptr_t)address, bytes, size);
			rescue_flush_code(address, address + size);
			SYSCALL(mprotect, start, length, PROT_READ | PROT_EXEC);
			return;
		}
	}
}

void cache_flush(struct memory_cache *cache)
{
	uint64_t address = cache->changed.start;
	long size = (long)(cache->changed.end - address);
	uint8_t *bytes = cache->bytes + (address - cache->range.start);

	if (size > 0 && SYSCALL(pwrite64, cache->fd, bytes, size, address) != size &&
	    transfer(SYS_process_vm_writev, bytes, address, size) != size)
		write_by_mprotect(address, bytes, size);
	cache->range = cache->changed = (struct range){ 0 };
}

uint8_t *cache_view(struct memory_cache *cache, uint64_t address, size_t size)
{
	if (address < cache->range.start || address + size > cache->range.end) {
		cache_flush(cache);
		cache->range.start = address;
		cache->range.end =
			address + read_memory(cache->fd, address, cache->bytes, CACHE_SIZE);
	}
	return address + size <= cache->range.end ? cache->bytes + (address - cache->range.start)
						  : NULL;
}

void cache_change(struct memory_cache *cache, uint64_t address, const void *bytes, size_t size)
{
	uint8_t *now = cache_view(cache, address, size);
	struct range *changed = &cache->changed;

	if (!now || size == 0)
		return;
	copy_bytes(now, bytes, size);
	changed->start = changed->end ? LESSER(changed->start, address) : address;
	changed->end = GREATER(changed->end, address + size);
}

bool cache_holds(struct memory_cache *cache, uint64_t address, const void *bytes, size_t size)
{
	const uint8_t *now = cache_view(cache, address, size);

	return now && bytes_match(now, bytes, size);
}
