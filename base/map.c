/* Open addressing with linear probing, at most half full. */
#include "base/map.h"

#include <string.h>

#include "base/alloc.h"
#include "base/bits.h"

enum { FIRST_CAPACITY = 16 };

/* FNV-1a. */
static uint64_t hash_name(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return hash;
}

uint64_t map_key_of(const void *bytes, size_t size)
{
	uint64_t key = size, word;
	size_t at = 0;

	for (; at + sizeof word <= size; at += sizeof word) {
		memcpy(&word, (const char *)bytes + at, sizeof word);
		key = (key ^ key >> 32 ^ word) * HASH_MULTIPLIER;
	}
	for (; at < size; at++)
		key = (key ^ key >> 32 ^ ((const uint8_t *)bytes)[at]) * HASH_MULTIPLIER;
	return key;
}

/* Keys are often aligned addresses, so take the top bits of a product, which depend on them all. */
static size_t home_of(const struct map *map, uint64_t key)
{
	return key * HASH_MULTIPLIER >> (64 - __builtin_ctzll(map->capacity));
}

/* The entry that holds the key, or the free one where it belongs. */
static struct map_entry *find(const struct map *map, uint64_t key, const char *name)
{
	for (size_t i = home_of(map, key);; i = (i + 1) & (map->capacity - 1)) {
		struct map_entry *entry = &map->entries[i];

		if (!entry->value || (entry->key == key && (!name || !strcmp(entry->name, name))))
			return entry;
	}
}

void map_reserve(struct map *map, size_t count)
{
	if (2 * count <= map->capacity)
		return;

	struct map larger = { .count = map->count, .capacity = FIRST_CAPACITY };
	while (larger.capacity < 2 * count)
		larger.capacity *= 2;
	larger.entries = xcalloc(larger.capacity, sizeof *larger.entries);
	MAP_EACH(entry, map)
		*find(&larger, entry->key, entry->name) = *entry;

	AUTO_FREE UNUSED struct map_entry *outgrown = map->entries;
	*map = larger;
}

static void put(struct map *map, struct map_entry fresh)
{
	INVARIANT(fresh.value);
	map_reserve(map, map->count + 1);

	struct map_entry *entry = find(map, fresh.key, fresh.name);
	map->count += !entry->value;
	*entry = fresh;
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? find(map, key, NULL)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
	put(map, (struct map_entry){ key, NULL, value });
}

void *map_get_name(const struct map *map, const char *name)
{
	return map->count ? find(map, hash_name(name), name)->value : NULL;
}

void map_put_name(struct map *map, const char *name, void *value)
{
	put(map, (struct map_entry){ hash_name(name), name, value });
}

/* A hole would end the search for the entries after it, so each of them is placed again. */
void map_remove(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		return;

	size_t i = (size_t)(find(map, key, NULL) - map->entries);
	map->entries[i].value = NULL;
	map->count--;
	for (;;) {
		i = (i + 1) & (map->capacity - 1);

		struct map_entry moved = map->entries[i];
		if (!moved.value)
			return;
		map->entries[i].value = NULL;
		*find(map, moved.key, NULL) = moved;
	}
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
	for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity;
	     i++)
		if (map->entries[i].value)
			return &map->entries[i];
	return NULL;
}

void map_deinit(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}
