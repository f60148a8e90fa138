/* tracer/os/memory.h: reading and writing a target's memory. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/*
 * As the thread itself could, page protections included. They return how many leading bytes they
 * were able to copy.
 */
size_t memory_copy_in(pid_t tid, uint64_t address, void *bytes, size_t size);
size_t memory_copy_out(pid_t tid, uint64_t address, const void *bytes, size_t size);

/* False if the string is unreadable, or too long for `size` bytes. */
bool memory_copy_in_string(pid_t tid, uint64_t address, char *text, size_t size);

/* A descriptor that reaches read-only code too. It serves one program image: reopen after exec. */
int memory_open(pid_t tid);
bool memory_peek(int fd, uint64_t address, void *bytes, size_t size);
bool memory_poke(int fd, uint64_t address, const void *bytes, size_t size);

/* Reaches read-only code with no descriptor, through a thread that is in a ptrace stop. */
bool memory_poke_words(pid_t tid, uint64_t address, const void *bytes, size_t size);
