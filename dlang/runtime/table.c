/*
 * Separate chaining, with 32-bit offsets for pointers, so that the area may move or be mapped at
 * two addresses.
 *
 *	header | block | block | ... | unused
 *	                             ^ header.end
 *
 * A block is an entry or the array of chain heads. Its size is rounded up to a class, and each
 * class has a list of free blocks, so storage that a script frees is used again.
 */
#include "dlang/runtime/table.h"

#include "dlang/runtime/bytes.h"

enum {
	GRAIN = 16,
	SMALL_BITS = 9, /* up to 2^9 bytes the classes are a grain apart; from there they double */
	SMALL_CLASSES = (1 << SMALL_BITS) / GRAIN,
	CLASS_COUNT = SMALL_CLASSES + 32 - SMALL_BITS + 1,
	FIRST_CHAIN_COUNT = 16,
	SPARE_CHAINS = 64, /* with fewer than these it is crowded */
};

struct header {
	uint32_t end, entry_count;
	uint32_t heads, chain_count;
	uint32_t free_blocks[CLASS_COUNT];
};

/* The key follows, then the value. */
struct entry {
	uint32_t next, hash;
	uint32_t key_size, value_size;
};

/* No word's product waits for that of the word before. */
static uint32_t hash_key(struct table_key key)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < key.size; i += WORD)
		hash = (hash << 23 | hash >> 41) + word_load(key.bytes + i) * HASH_MULTIPLIER;
	return (hash ^ hash >> 32) * HASH_MULTIPLIER >> 32;
}

static struct header *header_of(const struct area *area)
{
	return area_at(area, 0, sizeof(struct header));
}

/* Offset 0 is the header's, and so can mean none. */
static void *block_at(const struct area *area, uint64_t offset, uint64_t size)
{
	return offset && offset % sizeof(uint32_t) == 0 ? area_at(area, offset, size) : NULL;
}

static struct entry *entry_at(const struct area *area, uint32_t offset)
{
	return offset % WORD == 0 ? block_at(area, offset, sizeof(struct entry)) : NULL;
}

/* No honest walk meets more entries than this. */
static size_t most_entries(const struct area *area)
{
	return area->size / sizeof(struct entry);
}

static uint32_t *chain_head(const struct area *area, uint32_t hash)
{
	const struct header *header = header_of(area);

	if (!header)
		return NULL;
	uint64_t chain = hash & (header->chain_count - 1);
	return header->heads ? block_at(area, header->heads + chain * sizeof hash, sizeof hash)
			     : NULL;
}

/* Rounds the size up to its class. */
static size_t class_of(uint64_t *size)
{
	if (*size <= 1 << SMALL_BITS) {
		*size = align_up(GREATER(*size, 1), GRAIN);
		return *size / GRAIN - 1;
	}
	unsigned bits = 64 - __builtin_clzll(*size - 1);
	*size = 1ULL << bits;
	return LESSER(SMALL_CLASSES + bits - SMALL_BITS - 1, CLASS_COUNT - 1);
}

static uint32_t allocate(struct area *area, uint64_t size)
{
	struct header *header = area_reserve(area, 0, sizeof *header);
	if (!header)
		return 0;

	size_t class = class_of(&size);
	uint32_t offset = READ_ONCE(header->free_blocks[class]);
	const uint32_t *next_free = block_at(area, offset, size);
	if (next_free && offset % WORD == 0) {
		header->free_blocks[class] = *next_free;
		return offset;
	}

	offset = align_down(READ_ONCE(header->end), WORD);
	offset = GREATER(offset, sizeof *header);
	if (offset + size > UINT32_MAX || !area_reserve(area, offset, size))
		return 0;
	header_of(area)->end = offset + size;
	return offset;
}

static void release(struct area *area, uint32_t offset, uint64_t size)
{
	uint32_t *list = &header_of(area)->free_blocks[class_of(&size)];
	uint32_t *next_free = block_at(area, offset, size);

	if (next_free) {
		*next_free = *list;
		*list = offset;
	}
}

static bool entry_has_key(const struct area *area, uint32_t offset, struct table_key key)
{
	const uint8_t *bytes = area_at(area, (uint64_t)offset + sizeof(struct entry), key.size);

	for (size_t i = 0; bytes && i < key.size; i += WORD)
		if (word_load(bytes + i) != word_load(key.bytes + i))
			return false;
	return bytes;
}

/* Gives the entry's offset or 0, and where that offset is kept. */
static inline uint32_t search(const struct area *area, struct table_key key, uint32_t **link)
{
	uint32_t hash = hash_key(key);

	*link = chain_head(area, hash);
	for (size_t left = most_entries(area); *link && left > 0; left--) {
		uint32_t offset = READ_ONCE(**link);
		struct entry *entry = entry_at(area, offset);

		if (!entry)
			break;
		if (entry->hash == hash && entry->key_size == key.size &&
		    entry_has_key(area, offset, key))
			return offset;
		*link = &entry->next;
	}
	return 0;
}

uint32_t table_find(const struct area *area, struct table_key key, size_t value_size)
{
	uint32_t *link;
	uint64_t offset = search(area, key, &link);
	uint64_t value = offset + sizeof(struct entry) + key.size;

	return offset && area_at(area, value, value_size) ? value : 0;
}

uint32_t table_glance(const struct area *area, struct table_key key, size_t value_size)
{
	const struct header *header = (const struct header *)area->bytes;
	if (area->size < sizeof *header)
		return 0;

	uint64_t chain = hash_key(key) & (header->chain_count - 1);
	uint64_t head = READ_ONCE(header->heads) + chain * sizeof(uint32_t);
	if (head + WORD > area->size)
		return 0;

	uint64_t offset = (uint32_t)word_load(area->bytes + head);
	uint64_t value = offset + sizeof(struct entry) + key.size;
	if (!offset || offset % WORD != 0 || value + value_size > area->size)
		return 0;

	const struct entry *entry = (const struct entry *)(area->bytes + offset);
	uint64_t difference = entry->key_size ^ key.size;
	for (size_t i = 0; i < key.size; i += WORD)
		difference |=
			word_load((const uint8_t *)(entry + 1) + i) ^ word_load(key.bytes + i);
	return difference || !header->heads ? 0 : value;
}

static void link_entry(const struct area *area, struct entry *entry, uint32_t offset)
{
	uint32_t *head = chain_head(area, entry->hash);

	if (head) {
		entry->next = *head;
		*head = offset;
	}
}

static void relink_chains(const struct area *area, const uint32_t *heads, size_t chain_count)
{
	size_t left = most_entries(area);

	for (size_t chain = 0; heads && chain < chain_count; chain++) {
		uint32_t offset = READ_ONCE(heads[chain]);

		for (struct entry *entry; left > 0 && (entry = entry_at(area, offset)); left--) {
			uint32_t next = READ_ONCE(entry->next);

			link_entry(area, entry, offset);
			offset = next;
		}
	}
}

/* If there is no room for more chains, the present ones just get longer. */
static NOT_INLINED void add_chains(struct area *area, uint32_t old_heads, uint64_t old_count,
				   uint64_t least)
{
	uint64_t count = GREATER(2 * old_count, least);
	uint32_t heads = allocate(area, count * sizeof heads);

	if (!heads)
		return;
	bytes_zero(area->bytes + heads, count * sizeof heads);
	header_of(area)->heads = heads;
	header_of(area)->chain_count = count;
	relink_chains(area, block_at(area, old_heads, old_count * sizeof heads), old_count);
	release(area, old_heads, old_count * sizeof heads);
}

uint32_t table_insert(struct area *area, struct table_key key, size_t value_size)
{
	const struct header *header = area_reserve(area, 0, sizeof *header);
	if (!header)
		return 0;
	if (header->entry_count >= header->chain_count)
		add_chains(area, READ_ONCE(header->heads), READ_ONCE(header->chain_count),
			   FIRST_CHAIN_COUNT);
	if (!header_of(area)->heads)
		return 0;

	uint32_t offset = allocate(area, sizeof(struct entry) + key.size + value_size);
	struct entry *entry = entry_at(area, offset);
	if (!entry)
		return 0;

	*entry = (struct entry){ 0, hash_key(key), key.size, value_size };
	bytes_move(entry + 1, key.bytes, key.size);
	link_entry(area, entry, offset);
	header_of(area)->entry_count++;
	return offset + sizeof *entry + key.size;
}

static void remove_entry(struct area *area, uint32_t offset, uint32_t *link, size_t key_size)
{
	const struct entry *entry = entry_at(area, offset);

	if (!entry)
		return;
	*link = entry->next;
	header_of(area)->entry_count--;
	release(area, offset, sizeof *entry + key_size + entry->value_size);
}

void table_remove(struct area *area, struct table_key key)
{
	uint32_t *link;
	uint32_t offset = search(area, key, &link);

	remove_entry(area, offset, link, key.size);
}

bool table_store_word(struct area *area, struct table_key key, uint64_t word)
{
	uint32_t *link;
	uint64_t offset = search(area, key, &link);

	if (word == 0) {
		remove_entry(area, offset, link, key.size);
		return true;
	}
	offset = offset ? offset + sizeof(struct entry) + key.size : table_insert(area, key, WORD);

	void *value = offset ? area_at(area, offset, WORD) : NULL;
	if (value)
		word_store(value, word);
	return value;
}

void table_empty(struct area *area)
{
	struct header *header = header_of(area);

	if (header)
		bytes_zero(header, sizeof *header);
}

bool table_is_empty(const struct area *area)
{
	const struct header *header = header_of(area);

	return !header || READ_ONCE(header->entry_count) == 0;
}

size_t table_used_size(const struct area *area)
{
	const struct header *header = header_of(area);
	size_t end = header ? READ_ONCE(header->end) : 0;

	return LESSER(end, area->size);
}

void table_set_chain_count(struct area *area, uint32_t count)
{
	uint32_t heads = allocate(area, count * sizeof heads);

	if (heads) {
		header_of(area)->heads = heads;
		header_of(area)->chain_count = count;
	}
}

static bool lacks_chains(const struct area *area, uint32_t spare)
{
	const struct header *header = header_of(area);

	return !header || (uint64_t)header->entry_count + spare > header->chain_count;
}

bool table_is_crowded(const struct area *area)
{
	return lacks_chains(area, SPARE_CHAINS);
}

/* The firing that found it crowded may have removed entries, and the next would add them again. */
void table_spread(struct area *area)
{
	const struct header *header = header_of(area);

	if (header && lacks_chains(area, SPARE_CHAINS + SPARE_CHAINS / 4))
		add_chains(area, READ_ONCE(header->heads), READ_ONCE(header->chain_count),
			   2 * SPARE_CHAINS);
}

/* The offset of the next entry, or 0 after the last. */
static uint32_t advance(const struct area *area, struct table_cursor *cursor)
{
	const struct header *header = header_of(area);

	while (header && !entry_at(area, cursor->next)) {
		const uint32_t *head = chain_head(area, cursor->chain);

		if (!head || cursor->chain >= LESSER(header->chain_count, most_entries(area)))
			return 0;
		cursor->chain++;
		cursor->next = READ_ONCE(*head);
	}
	return cursor->next;
}

bool table_next(const struct area *area, struct table_cursor *cursor)
{
	uint32_t offset = advance(area, cursor);
	const struct entry *entry = entry_at(area, offset);

	if (!entry || cursor->visited++ >= most_entries(area))
		return false;

	size_t key_size = READ_ONCE(entry->key_size), value_size = READ_ONCE(entry->value_size);
	uint8_t *key = area_at(area, (uint64_t)offset + sizeof *entry, key_size + value_size);
	if (!key || key_size == 0 || key_size % WORD != 0)
		return false;

	cursor->key = (struct table_key){ key, key_size };
	cursor->value = key + key_size;
	cursor->value_size = value_size;
	cursor->next = READ_ONCE(entry->next);
	return true;
}
