#include "base/arena.h"

#include <stdalign.h>
#include <string.h>

enum { FIRST_BLOCK_SIZE = 4096, LARGEST_BLOCK_SIZE = 1 << 20 };

struct arena_block {
	struct arena_block *older;
	size_t size, used;
	alignas(max_align_t) char bytes[];
};

static void add_block(struct arena *arena, size_t needed)
{
	size_t doubled = arena->newest ? 2 * arena->newest->size : FIRST_BLOCK_SIZE;
	size_t usual = LESSER(doubled, LARGEST_BLOCK_SIZE);
	size_t size = GREATER(usual, needed);
	struct arena_block *block = xcalloc(1, sizeof *block + size);

	block->older = arena->newest;
	block->size = size;
	arena->newest = block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		fatal("out of memory");
	size = align_up(size, alignof(max_align_t));
	if (!arena->newest || arena->newest->size - arena->newest->used < size)
		add_block(arena, size);

	void *bytes = arena->newest->bytes + arena->newest->used;
	arena->newest->used += size;
	return bytes;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	length = strnlen(text, length);
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return arena_strdup(arena, text);
}

void arena_deinit(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
}
