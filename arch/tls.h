/*
 * arch/tls.h: where a thread's own variables lie, seen from its thread pointer.
 *
 * Each file that has such variables has a block of them in each thread. Those of the files that a
 * program starts with are "static": they are at one distance from every thread's pointer.
 */
#pragma once

#include "arch/arch.h"

uint64_t tls_static_block(uint64_t thread_pointer, uint64_t distance);

/* The executable's block comes first. Its alignment is a power of two. */
uint64_t tls_executable_distance(struct range block_as_linked, uint64_t alignment);

/* From the thread pointer to where glibc keeps the address of the thread's vector of blocks. */
extern const size_t tls_vector_offset;
