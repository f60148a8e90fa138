/*
 * A copy that no thread has run into yet would kill the program once we have left. So generated
 * code is searched for bytes that could be one of our patches, and each find is looked up by the
 * four bytes beside it.
 */
#include <string.h>

#include "base/text.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/space/copies.h"
#include "tracer/space/copy_repair.h"
#include "tracer/space/likeness.h"
#include "tracer/space/module.h"
#include "tracer/space/proof.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

enum { LARGEST_SEARCHED = 1 << 30, KEY_SIZE = 4 };

/* The patches, by bytes that a copy of each would have. */
struct index {
	struct map by_key;
	struct arena arena;
	uint8_t first_byte_of_jumps;
};

struct indexed {
	uint64_t original;
	const struct indexed *next;
};

enum key_kind { KEY_AFTER_TRAP, KEY_BEFORE_TRAP, KEY_OF_JUMP };

/* 0 for bytes that are mere filling. */
static uint64_t key_of(enum key_kind kind, const uint8_t *bytes)
{
	uint32_t word = 0;

	if (bytes && memcmp(bytes, bytes + 1, KEY_SIZE - 1) != 0)
		memcpy(&word, bytes, KEY_SIZE);
	return word ? (uint64_t)kind << 32 | word : 0;
}

static void index_add(struct index *index, uint64_t key, uint64_t original)
{
	struct indexed *entry = ARENA_NEW(&index->arena, struct indexed);

	*entry = (struct indexed){ original, map_get(&index->by_key, key) };
	if (key)
		map_put(&index->by_key, key, entry);
}

static void index_patches(const struct space *space, struct index *index)
{
	MAP_EACH(entry, &space->sites) {
		const struct module *module = ((const struct site *)entry->value)->module;
		const uint8_t *after =
			module_file_bytes(module, entry->key + arch.trap_size, KEY_SIZE);
		const uint8_t *before = module_file_bytes(module, entry->key - KEY_SIZE, KEY_SIZE);

		index_add(index, key_of(KEY_AFTER_TRAP, after), entry->key);
		index_add(index, key_of(KEY_BEFORE_TRAP, before), entry->key);
	}
	MAP_EACH(entry, &space->copies.jumps) {
		const struct written_jump *jump = entry->value;

		if (jump->size == JUMP_SIZE) {
			index_add(index, key_of(KEY_OF_JUMP, jump->bytes + 1), entry->key);
			index->first_byte_of_jumps = jump->bytes[0];
		}
	}
}

static void consider_indexed(struct copy_search *search, const struct index *index,
			     const struct excerpt *code, uint64_t address, uint64_t key)
{
	struct range near = ranges_intersect(
		code->range, (struct range){ address - COPY_NEAR, address + COPY_NEAR });
	struct excerpt copy = { near, excerpt_at(code, near.start) };

	for (const struct indexed *entry = key ? map_get(&index->by_key, key) : NULL; entry;
	     entry = entry->next)
		copy_consider(search, &copy, address, entry->original, EVIDENCE_UNPROVOKED);
}

/* Repairs a copy that has a patch at the address. Gives how many bytes have been dealt with. */
static size_t examine(struct copy_search *search, const struct index *index,
		      const struct excerpt *code, uint64_t at)
{
	const uint8_t *bytes = excerpt_at(code, at);
	const uint8_t *before = at >= code->range.start + KEY_SIZE ? bytes - KEY_SIZE : NULL;
	bool is_trap = bytes[0] == arch.trap[0] && memcmp(bytes, arch.trap, arch.trap_size) == 0;

	if (!is_trap && (!bytes[0] || bytes[0] != index->first_byte_of_jumps))
		return arch.trap_size;
	search->best = (struct likeness){ 0 };
	consider_indexed(search, index, code, at,
			 key_of(is_trap ? KEY_AFTER_TRAP : KEY_OF_JUMP, bytes + arch.trap_size));
	consider_indexed(search, index, code, at, key_of(KEY_BEFORE_TRAP, is_trap ? before : NULL));
	if (!copy_is_found(search))
		return arch.trap_size;
	copy_repair(search, code);
	return GREATER(search->best.extent.end - search->original, arch.trap_size);
}

static void search_mapping(struct copy_search *search, const struct index *index,
			   struct range range)
{
	for (uint64_t at = range.start, end; at < range.end; at = end) {
		end = LESSER(at + COPY_FAR, range.end);

		AUTO_EXCERPT struct excerpt code =
			copy_read_around(search, at + (end - at) / 2, COPY_FAR / 2 + COPY_NEAR);
		while (at < end && at + arch.trap_size + KEY_SIZE <= code.range.end)
			at += examine(search, index, &code, at);
	}
}

static bool shows_file_of_module(const struct space *space, const struct mapping *mapping)
{
	VECTOR_EACH(module, &space->modules)
		if ((*module)->image->inode == mapping->inode)
			return true;
	return false;
}

/* The program's own memory can lie in a gap between the segments of a module. */
static bool is_code_of_module(const struct space *space, const struct mapping *mapping)
{
	const struct module *module = space_module_at(space, mapping->range.start);

	return module && ranges_overlap(module_code(module), mapping->range);
}

/* The kernel shows neighbouring mappings of ours as one. */
static bool is_our_memory(const struct space *space, struct range range)
{
	uint64_t size = 0;

	VECTOR_EACH(ours, &space->vm.undo.mappings)
		if (range_contains(range, ours->range.start))
			size += ours->range.end - ours->range.start;
	return size >= range.end - range.start;
}

/* A private mapping of a module's file may be its own pages, which mremap() has moved. */
static bool may_hold_copies(const struct space *space, const struct mapping *mapping)
{
	bool may_be_written = mapping->inode
				      ? mapping->shared || mapping->writable || mapping->deleted ||
						shows_file_of_module(space, mapping)
				      : !text_starts_with(mapping->path, "[v");

	return mapping->executable && may_be_written &&
	       mapping->range.end - mapping->range.start <= LARGEST_SEARCHED &&
	       !is_code_of_module(space, mapping) && !is_our_memory(space, mapping->range);
}

void copies_repair_all(struct space *space)
{
	struct copy_search search = { .space = space };
	struct index index = { 0 };

	if (space->vm.takes_traps)
		vm_mappings(&space->vm, &search.mappings);
	VECTOR_EACH(mapping, &search.mappings) {
		if (!may_hold_copies(space, mapping))
			continue;
		if (index.by_key.count == 0)
			index_patches(space, &index);
		search_mapping(&search, &index, mapping->range);
	}
	mappings_deinit(&search.mappings);
	map_deinit(&index.by_key);
	arena_deinit(&index.arena);
}
