/*
 * base/map.h: a hash table from numbers, or from names, to pointers other than NULL.
 *
 * A zeroed map is empty and ready. One map holds one kind of key; names are borrowed.
 */
#pragma once

#include "base/common.h"

struct map_entry {
	uint64_t key;     /* the number, or the hash of the name */
	const char *name; /* NULL for a number */
	void *value;      /* NULL in a free entry */
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

/* The getters give NULL for an absent key; the setters replace. */
void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);

void *map_get_name(const struct map *map, const char *name);
void map_put_name(struct map *map, const char *name, void *value);

/* A number to file these bytes under. Other bytes may have the same. */
uint64_t map_key_of(const void *bytes, size_t size);

/* Makes room for that many entries in all, which saves growing step by step. */
void map_reserve(struct map *map, size_t count);

void map_deinit(struct map *map);

/* Declares `entry`, each entry in use in no particular order. The map must not change meanwhile. */
#define MAP_EACH(entry, map)                                                                       \
	for (const struct map_entry *entry = map_next(map, NULL); entry;                           \
	     entry = map_next(map, entry))

const struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
