/* tracer/os/memory.h: reading and writing a target's memory. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "base/common.h"

/*
 * These copy as the thread itself could, so page protections apply. They return how many leading
 * bytes they were able to copy.
 */
size_t memory_copy_in(pid_t tid, uint64_t address, void *bytes, size_t size);
size_t memory_gather(pid_t tid, const struct iovec *ours, const struct iovec *theirs, size_t count);
size_t memory_copy_out(pid_t tid, uint64_t address, const void *bytes, size_t size);

/* False if the string is unreadable, or too long for `size` bytes. */
bool memory_copy_in_string(pid_t tid, uint64_t address, char *text, size_t size);

/* Opens /proc/TID/mem, which can write to read-only code. Reopen it after an exec. */
int memory_open(pid_t tid);
bool memory_peek(int fd, uint64_t address, void *bytes, size_t size);
bool memory_poke(int fd, uint64_t address, const void *bytes, size_t size);

/* Writes to read-only code without a descriptor, through a thread that is in a ptrace-stop. */
bool memory_poke_words(pid_t tid, uint64_t address, const void *bytes, size_t size);
