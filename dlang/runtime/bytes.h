/* dlang/runtime/bytes.h: the little of <string.h> that code without libc needs. */
#pragma once

#include "base/bits.h"

enum { WORD = sizeof(uint64_t) };

/* For words at any alignment. */
struct __attribute__((packed, may_alias)) loose_word {
	uint64_t value;
};

static inline uint64_t word_load(const void *bytes)
{
	return ((const struct loose_word *)bytes)->value;
}

static inline void word_store(void *bytes, uint64_t value)
{
	((struct loose_word *)bytes)->value = value;
}

static inline uint64_t magnitude_of(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* The two may overlap. */
static inline void bytes_move(void *destination, const void *source, size_t size)
{
	uint8_t *to = destination;
	const uint8_t *from = source;
	size_t done = 0;

	if ((uintptr_t)to - (uintptr_t)from < size) {
		while (size--)
			to[size] = from[size];
		return;
	}
	if (size < WORD) {
		for (; done < size; done++)
			to[done] = from[done];
		return;
	}

	uint64_t last = word_load(from + size - WORD);
	for (; done + WORD < size; done += WORD)
		word_store(to + done, word_load(from + done));
	word_store(to + size - WORD, last);
}

static inline void bytes_zero(void *destination, size_t size)
{
	uint8_t *to = destination;
	size_t done = 0;

	for (; done + WORD <= size; done += WORD)
		word_store(to + done, 0);
	for (; done < size; done++)
		to[done] = 0;
}

/* Characters that need not be followed by a NUL. */
struct text {
	const char *bytes;
	size_t length;
};

/* Ends at the first NUL, or after `limit` bytes. */
static inline struct text text_within(const char *bytes, size_t limit)
{
	struct text text = { bytes, 0 };

	while (text.length < limit && bytes[text.length])
		text.length++;
	return text;
}

/* The top bit of the word's first byte that is 0; or 0. */
static inline uint64_t word_find_nul(uint64_t word)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t candidates = (word - ones) & ~word & ones << 7;

	return candidates & -candidates;
}

/* As text_within(), a word at a time, where all `size` bytes may be read. */
static inline struct text text_among(const char *bytes, size_t size)
{
	size_t length = 0;

	for (; length + WORD <= size; length += WORD) {
		uint64_t nul = word_find_nul(word_load(bytes + length));

		if (nul)
			return (struct text){ bytes, length + __builtin_ctzll(nul) / 8 };
	}
	return (struct text){ bytes, length + text_within(bytes + length, size - length).length };
}

static inline struct text text_slice(struct text text, size_t start, size_t end)
{
	return (struct text){ text.bytes + start, end - start };
}

/* -1, 0 or 1. */
static inline int text_order(struct text a, struct text b)
{
	for (size_t i = 0; i < a.length && i < b.length; i++)
		if (a.bytes[i] != b.bytes[i])
			return (uint8_t)a.bytes[i] < (uint8_t)b.bytes[i] ? -1 : 1;
	return COMPARE(a.length, b.length);
}

#define TEXT(literal) ((struct text){ literal, sizeof(literal) - 1 })
