/*
 * The rest of short I/O is a system call of its own, whose result is not the total. Someone has to
 * add the two, and after a detach or a SIGKILL the tracer cannot. So the call is made from a few
 * instructions that do it:
 *
 *	| code, one page | room for arguments, such as a copy of the iovecs that are left |
 *
 * The mapping lasts as long as the short I/O. If the tracer leaves first, it stays.
 */
#include "tracer/task/syscall/continuation.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/continuation.h"
#include "base/buffer.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/thread.h"

/*
 * The nearest free place below the pc, or 0 if the kernel may choose. The stacks of many threads
 * can fill all that is within reach there, and then it is the nearest place above.
 */
static uint64_t choose_address(struct thread *thread, size_t size)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };
	uint64_t pc = thread_position(thread).pc, free_from = 0, below = 0, above = 0;

	if (continuation_reach == UINT64_MAX || !procfs_mappings(thread->tid, &mappings))
		return 0;
	VECTOR_EACH(mapping, &mappings) {
		bool has_room = mapping->range.start - free_from >= size;

		if (has_room && mapping->range.start <= pc)
			below = mapping->range.start - size;
		else if (has_room && !above)
			above = free_from;
		free_from = mapping->range.end;
	}
	return pc - below <= continuation_reach ? below : above;
}

static bool map_memory(struct thread *thread, size_t code_size, size_t room_size)
{
	uint64_t size = code_size + room_size, pc = thread_position(thread).pc;
	struct syscall_request map = { SYS_mmap,
				       { choose_address(thread, size), size, PROT_READ | PROT_EXEC,
					 MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0 } };
	int64_t result = syscalls_make_inferior(thread, &map);
	uint64_t start = (uint64_t)result;

	if (result < 0)
		return false;
	thread->continuation = (struct range){ start, start + size };

	struct syscall_request protect = {
		SYS_mprotect, { start + code_size, room_size, PROT_READ | PROT_WRITE }
	};
	if (GREATER(pc, start) - LESSER(pc, start) <= continuation_reach &&
	    syscalls_make_inferior(thread, &protect) == 0)
		return true;
	continuation_remove(thread);
	return false;
}

uint64_t continuation_map(struct thread *thread, size_t room_size, struct range *room)
{
	const struct range *memory = &thread->continuation;
	size_t page_size = (size_t)getpagesize();

	if (!memory->start && !map_memory(thread, page_size, align_up(room_size, page_size)))
		return 0;
	*room = (struct range){ memory->start + page_size, memory->end };
	return memory->start;
}

bool continuation_write(struct thread *thread, int64_t done, const struct syscall_request *second)
{
	AUTO_BUFFER struct buffer code = { 0 };
	uint64_t address = thread->continuation.start;
	struct registers resumed = thread->registers;

	if (!address)
		return true;
	syscall_conclude(&resumed, false, done);
	continuation_generate(&code, address, &resumed, second);
	return memory_poke_words(thread->tid, address, code.bytes, code.length);
}

void continuation_remove(struct thread *thread)
{
	struct range memory = thread->continuation;
	struct syscall_request unmap = { SYS_munmap, { memory.start, memory.end - memory.start } };

	thread->continuation = (struct range){ 0 };
	if (memory.start)
		syscalls_make_inferior(thread, &unmap);
}
