/*
 * dlang/runtime/memory.h: what D's addresses mean.
 *
 * A function that fails has made the machine fault, and gives false, 0 or NULL.
 */
#pragma once

#include "dlang/runtime/bytes.h"
#include "dlang/runtime/machine.h"

/* No user address has a top byte like these, even with the tags of aarch64. */
enum { FIRST_TAG = 0xd0, TAG_SHIFT = 56 };

static inline uint64_t memory_address(enum area_id id, uint64_t offset)
{
	return (uint64_t)(FIRST_TAG + id) << TAG_SHIFT | offset;
}

/*
 * As Oracle's DTrace shows it: a pointer to scratch is a position, counted from 8 to not be NULL.
 */
static inline uint64_t memory_untag(uint64_t address)
{
	uint64_t offset = address - memory_address(AREA_SCRATCH, 0);

	return offset <= UINT32_MAX ? WORD + offset : address;
}

/* From D's storage or the firing process. */
bool memory_read(struct machine *machine, uint64_t address, void *bytes, size_t size);
uint64_t memory_load(struct machine *machine, uint64_t address, size_t size);

/* Where to write to D's storage. The pointer lasts until the area is next enlarged. */
uint8_t *memory_writable(struct machine *machine, uint64_t address, size_t size);
void memory_store(struct machine *machine, uint64_t address, size_t size, uint64_t value);

/* Zeroes the destination if the source is 0. */
void memory_copy(struct machine *machine, uint64_t destination, uint64_t source, size_t size);

/* Zeroed storage that lasts until the clause ends. */
uint64_t memory_temporary(struct machine *machine, size_t size);
uint64_t memory_scratch(struct machine *machine, uint64_t size);

/* As many of the bytes from `address` on as lie in D's storage; none for any other address. */
struct text memory_span(const struct machine *machine, uint64_t address);
