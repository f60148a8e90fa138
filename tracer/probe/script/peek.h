/*
 * tracer/probe/script/peek.h: many small reads of a stopped thread's memory.
 *
 * The memory is untrusted, and may be half updated. What cannot be read is 0, which ends a list.
 * So is everything once the reads have used up an allowance, which ends a list that is a circle.
 */
#pragma once

#include "base/vector.h"

struct buffer;
struct thread;

enum { LONGEST_PEEKED_TEXT = 1024 };

/* Zeroed, it is ready. */
struct peek {
	const struct thread *thread;
	size_t allowance;
	struct address_list *used;
	struct peek_cache *cache;
	bool is_stale;
};

/*
 * Forgets all that was read. `used` lists the blocks that the thread's last walk needed, and
 * will list those of this one.
 */
void peek_begin(struct peek *peek, const struct thread *thread, struct address_list *used);
void peek_deinit(struct peek *peek);

/* For other work that a circle could repeat. A small read costs 1. False once it is used up. */
bool peek_spend(struct peek *peek, size_t cost);

bool peek_bytes(struct peek *peek, uint64_t address, void *bytes, size_t size);
uint8_t peek_u8(struct peek *peek, uint64_t address);
uint16_t peek_u16(struct peek *peek, uint64_t address);
uint32_t peek_u32(struct peek *peek, uint64_t address);
uint64_t peek_word(struct peek *peek, uint64_t address);

/* Appends text that ends after `length` bytes or at a NUL, but is cut at LONGEST_PEEKED_TEXT. */
void peek_text(struct peek *peek, uint64_t address, uint64_t length, struct buffer *out);
void peek_string(struct peek *peek, uint64_t address, struct buffer *out);
