/* base/arena.h: memory for objects that die together. A zeroed arena is empty and ready. */
#pragma once

#include "base/alloc.h"

struct arena {
	struct arena_block *newest;
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) ALLOCATES;
void *arena_copy(struct arena *arena, const void *bytes, size_t size) ALLOCATES;
char *arena_strdup(struct arena *arena, const char *text) ALLOCATES;
char *arena_strndup(struct arena *arena, const char *text, size_t length) ALLOCATES;
char *arena_printf(struct arena *arena, const char *format, ...) ALLOCATES PRINTF_LIKE(2, 3);

/* Frees everything and leaves the arena empty. */
void arena_deinit(struct arena *arena);

#define AUTO_ARENA __attribute__((cleanup(arena_deinit)))

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
