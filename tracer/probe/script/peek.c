/*
 * A read costs a system call whatever its size, so memory is fetched by the block. A stack of forty
 * frames still takes a hundred of those, but mostly the same as the thread's last stack. So those
 * are all fetched in one call at the start.
 */
#include "tracer/probe/script/peek.h"

#include <string.h>
#include <sys/uio.h>

#include "base/bits.h"
#include "base/buffer.h"
#include "tracer/os/memory.h"
#include "tracer/task/thread.h"

enum { BLOCK = 1024, MOST_BLOCKS = 1024 /* IOV_MAX */, HASH_BITS = 12 };

/* A read that is served from a block costs 1. The allowance is a few tenths of a second. */
enum { ALLOWANCE = 1 << 23, FETCH_COST = 64 };

/* Blocks lie in the order of their fetching, so that a small stack touches little of this. */
struct peek_cache {
	size_t count;
	uint16_t by_hash[1 << HASH_BITS]; /* the index that such a block had last */
	uint64_t addresses[MOST_BLOCKS];
	bool is_used[MOST_BLOCKS];
	uint8_t blocks[MOST_BLOCKS][BLOCK];
};

void peek_begin(struct peek *peek, const struct thread *thread, struct address_list *used)
{
	*peek = (struct peek){ thread, ALLOWANCE, used, peek->cache, .is_stale = true };
}

void peek_deinit(struct peek *peek)
{
	free(peek->cache);
}

static uint16_t *index_of(struct peek_cache *cache, uint64_t block)
{
	return &cache->by_hash[block * HASH_MULTIPLIER >> (64 - HASH_BITS)];
}

/* Its bytes have been read into the next free place. */
static void add_block(struct peek_cache *cache, uint64_t block)
{
	*index_of(cache, block) = cache->count;
	cache->addresses[cache->count] = block;
	cache->is_used[cache->count++] = false;
}

/* Only thread_copy_in() knows the stack as it was at a sample. */
static bool is_saved(const struct thread *thread, uint64_t block)
{
	const struct saved_stack *saved = &thread->saved_stack;

	return ranges_overlap((struct range){ block, block + BLOCK },
			      (struct range){ saved->address, saved->address + saved->size });
}

static void fetch_used_blocks(struct peek *peek)
{
	struct iovec ours[MOST_BLOCKS], theirs[MOST_BLOCKS];
	size_t count = 0;

	if (!peek->cache)
		peek->cache = xcalloc(1, sizeof *peek->cache);
	peek->cache->count = 0;
	VECTOR_EACH(block, peek->used) {
		if (is_saved(peek->thread, *block))
			continue;
		ours[count] = (struct iovec){ peek->cache->blocks[count], BLOCK };
		theirs[count++] = (struct iovec){ (void *)(uintptr_t)*block, BLOCK };
	}

	size_t fetched = count ? memory_gather(peek->thread->tid, ours, theirs, count) / BLOCK : 0;
	for (size_t i = 0; i < count && i < fetched; i++)
		add_block(peek->cache, (uintptr_t)theirs[i].iov_base);
}

/* This waits for the first read, since most programs have no runtime. */
static void refresh(struct peek *peek)
{
	fetch_used_blocks(peek);
	peek->used->count = 0;
	peek->is_stale = false;
}

bool peek_spend(struct peek *peek, size_t cost)
{
	peek->allowance -= LESSER(cost, peek->allowance);
	return peek->allowance > 0;
}

static bool load(struct peek *peek, uint64_t block)
{
	struct peek_cache *cache = peek->cache;
	size_t index = *index_of(cache, block);

	if (index < cache->count && cache->addresses[index] == block)
		return peek_spend(peek, 1);
	cache->count %= MOST_BLOCKS;
	if (!peek_spend(peek, FETCH_COST) ||
	    thread_copy_in(peek->thread, block, cache->blocks[cache->count], BLOCK) == 0)
		return false;
	add_block(cache, block);
	return true;
}

/* The bytes from an address to the end of its block, or NULL. */
static const uint8_t *fetch(struct peek *peek, uint64_t address)
{
	uint64_t block = align_down(address, BLOCK);

	if (peek->is_stale)
		refresh(peek);
	if (block == 0 || !load(peek, block))
		return NULL;

	struct peek_cache *cache = peek->cache;
	size_t index = *index_of(cache, block);
	if (!cache->is_used[index] && peek->used->count < MOST_BLOCKS)
		vector_push(peek->used, block);
	cache->is_used[index] = true;
	return cache->blocks[index] + (address - block);
}

bool peek_bytes(struct peek *peek, uint64_t address, void *bytes, size_t size)
{
	peek_spend(peek, size / 16);
	for (size_t done = 0, part; done < size; done += part) {
		const uint8_t *block = fetch(peek, address + done);

		if (!block) {
			memset(bytes, 0, size);
			return false;
		}
		part = LESSER(size - done, BLOCK - (address + done) % BLOCK);
		memcpy((char *)bytes + done, block, part);
	}
	return true;
}

static uint64_t peek_number(struct peek *peek, uint64_t address, size_t size)
{
	uint64_t number = 0;

	peek_bytes(peek, address, &number, size);
	return number;
}

uint8_t peek_u8(struct peek *peek, uint64_t address)
{
	return peek_number(peek, address, sizeof(uint8_t));
}

uint16_t peek_u16(struct peek *peek, uint64_t address)
{
	return peek_number(peek, address, sizeof(uint16_t));
}

uint32_t peek_u32(struct peek *peek, uint64_t address)
{
	return peek_number(peek, address, sizeof(uint32_t));
}

uint64_t peek_word(struct peek *peek, uint64_t address)
{
	return peek_number(peek, address, sizeof(uint64_t));
}

void peek_text(struct peek *peek, uint64_t address, uint64_t length, struct buffer *out)
{
	uint64_t end = address + LESSER(length, LONGEST_PEEKED_TEXT);

	for (const char *text; address < end && (text = (const char *)fetch(peek, address));) {
		size_t room = LESSER(end - address, BLOCK - address % BLOCK);
		size_t part = strnlen(text, room);

		buffer_append(out, text, part);
		if (part < room)
			return;
		address += part;
	}
}

void peek_string(struct peek *peek, uint64_t address, struct buffer *out)
{
	peek_text(peek, address, LONGEST_PEEKED_TEXT, out);
}
