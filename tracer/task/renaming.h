/*
 * tracer/task/renaming.h: the system calls by which a process can come to have another name.
 *
 * The agent includes this file. Apart from exec there are two ways: prctl(), and writing to the
 * file comm in /proc, which only the process itself may do.
 */
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>

#include "arch/arch.h"

static inline bool syscall_opens_file(long number)
{
#ifdef SYS_open
	if (number == SYS_open)
		return true;
#endif
	return number == SYS_openat;
}

/* For such a call: whether the file is to be written, and is named comm. */
static inline bool open_may_be_of_name(const struct syscall_request *request,
				       const struct memory_access *memory)
{
	enum { CHUNK = 64, LONGEST_PATH = 4096 };
	static const uint64_t ending = (uint64_t)'/' << 32 | 'c' << 24 | 'o' << 16 | 'm' << 8 | 'm';
	const uint64_t *arguments = request->arguments + (request->number == SYS_openat);
	uint64_t address = arguments[0], last_bytes = '/';
	uint8_t bytes[CHUNK];

	while ((arguments[1] & O_ACCMODE) != O_RDONLY && address - arguments[0] < LONGEST_PATH) {
		size_t size = CHUNK - address % CHUNK;

		if (!memory->read(memory->context, address, bytes, size))
			break;
		for (size_t i = 0; i < size; i++) {
			if (!bytes[i])
				return last_bytes << 24 == ending << 24;
			last_bytes = last_bytes << 8 | bytes[i];
		}
		address += size;
	}
	return false;
}
