/*
 * An address in a module is known by its file and its address as linked. So processes that map one
 * file at different addresses share its symbol IDs, and their stacks merge in an aggregation. Such
 * an ID is the number of a row in a table, counted from 1. Any other address is its own ID, with
 * the top bit set, so that heap pointers do not fill the table.
 */
#include "tracer/probe/symbol_ids.h"

#include "dlang/session.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/imports.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

#define BARE_ADDRESS (UINT64_C(1) << 63)

enum { PAGE_BITS = 12, PID_SHIFT = 40, MOST_BARE_PAGES = 1 << 16 };

struct symbol_row {
	uint64_t number;
	struct image *image; /* NULL for an address that has the top bit itself */
	uint64_t linked_address;
	uint64_t bias; /* in the process where it was first seen */
	bool is_return_address;
};

struct symbol_ids {
	struct probes *probes;
	struct arena arena;
	VECTOR(const struct symbol_row *) table;
	VECTOR(struct map) by_address; /* for no image, then for each */
	struct map
		stubs; /* struct import_stubs by the index of an image, named as they are shown */
	struct map bare_pages; /* where a look at /proc has found no module */
};

struct symbol_ids *symbol_ids_create(struct probes *probes)
{
	struct symbol_ids *symbol_ids = xcalloc(1, sizeof *symbol_ids);

	symbol_ids->probes = probes;
	return symbol_ids;
}

void symbol_ids_destroy(struct symbol_ids *symbol_ids)
{
	if (!symbol_ids)
		return;
	VECTOR_EACH(map, &symbol_ids->by_address)
		map_deinit(map);
	vector_deinit(&symbol_ids->by_address);
	vector_deinit(&symbol_ids->table);
	MAP_EACH(entry, &symbol_ids->stubs)
		vector_deinit((struct import_stubs *)entry->value);
	map_deinit(&symbol_ids->stubs);
	map_deinit(&symbol_ids->bare_pages);
	arena_deinit(&symbol_ids->arena);
	free(symbol_ids);
}

/*
 * A run that plants no traps hears nothing from the dynamic linker. Reading /proc is slow and JIT
 * code is never found there, so each page gets one look.
 */
struct module *symbol_ids_module_at(struct thread *thread, uint64_t address)
{
	struct symbol_ids *symbol_ids = thread_probes(thread)->symbol_ids;
	struct module *module = space_module_at(thread_space(thread), address);
	uint64_t page = address >> PAGE_BITS ^ (uint64_t)thread->process->pid << PID_SHIFT;

	if (module || map_get(&symbol_ids->bare_pages, page))
		return module;

	space_scan(thread);
	module = space_module_at(thread_space(thread), address);
	if (symbol_ids->bare_pages.count == MOST_BARE_PAGES)
		map_deinit(&symbol_ids->bare_pages);
	if (!module)
		map_put(&symbol_ids->bare_pages, page, symbol_ids);
	return module;
}

static uint64_t intern(struct symbol_ids *symbol_ids, struct symbol_row wanted)
{
	size_t index = wanted.image ? wanted.image->index + 1 : 0;

	while (symbol_ids->by_address.count <= index)
		vector_push(&symbol_ids->by_address, (struct map){ 0 });

	struct map *known = &symbol_ids->by_address.items[index];
	uint64_t key = wanted.linked_address | (wanted.is_return_address ? BARE_ADDRESS : 0);
	struct symbol_row *row = map_get(known, key);
	if (!row) {
		wanted.number = symbol_ids->table.count + 1;
		row = arena_copy(&symbol_ids->arena, &wanted, sizeof wanted);
		vector_push(&symbol_ids->table, row);
		map_put(known, key, row);
	}
	return row->number;
}

static const struct import_stubs *stubs_of(struct symbol_ids *symbol_ids, const struct image *image)
{
	struct import_stubs *stubs = map_get(&symbol_ids->stubs, image->index);

	if (stubs)
		return stubs;
	stubs = ARENA_NEW(&symbol_ids->arena, struct import_stubs);
	map_put(&symbol_ids->stubs, image->index, stubs);
	import_stubs_find(image->object, stubs);
	VECTOR_EACH(stub, stubs)
		stub->name =
			arena_printf(&symbol_ids->arena, "%s@plt",
				     source_shown_name(symbol_ids->probes->source, stub->name));
	return stubs;
}

static const struct import_stub *stub_at(struct symbol_ids *symbol_ids, const struct image *image,
					 uint64_t address)
{
	if (!import_is_in_plt(image->object, address))
		return NULL;

	const struct import_stubs *stubs = stubs_of(symbol_ids, image);
	VECTOR_EACH(stub, stubs)
		if (range_contains(stub->range, address))
			return stub;
	return NULL;
}

/* A stripped file still tells, in .eh_frame, where its nameless functions start. */
static uint64_t symbol_start(struct symbol_ids *symbol_ids, const struct image *image,
			     uint64_t address)
{
	const struct import_stub *stub = stub_at(symbol_ids, image, address);
	if (stub)
		return stub->range.start;

	const struct symbol *symbol = object_symbol_at(image->object, address);
	if (symbol)
		return symbol->address;

	const struct frame_range *frame = object_frame_at(image->object, address);
	return frame ? frame->range.start : address;
}

uint64_t symbol_ids_intern(struct symbol_ids *symbol_ids, const struct space *space,
			   uint64_t address, enum symbol_precision precision)
{
	const struct module *module = space ? space_module_at(space, address) : NULL;

	if (!module && address < BARE_ADDRESS)
		return address | BARE_ADDRESS;
	if (!module)
		return intern(symbol_ids, (struct symbol_row){ .linked_address = address });

	uint64_t linked = address - module->bias;
	if (precision == PRECISION_SYMBOL)
		linked = symbol_start(symbol_ids, module->image, linked);
	else if (precision == PRECISION_MODULE)
		linked = object_span(module->image->object).start;
	return intern(
		symbol_ids,
		(struct symbol_row){ .image = module->image,
				     .linked_address = linked,
				     .bias = module->bias,
				     .is_return_address = precision == PRECISION_RETURN_ADDRESS });
}

/*
 * A call of abort() can be its function's last instruction, so that it would return to the next.
 * A signal handler, though, returns to the start of a function that follows no call.
 */
static uint64_t address_within_function(const struct symbol_row *row)
{
	uint64_t before = row->linked_address - 1;
	bool follows_a_call = row->is_return_address &&
			      (object_symbol_at(row->image->object, before) ||
			       !object_symbol_at(row->image->object, row->linked_address));

	return follows_a_call ? before : row->linked_address;
}

void symbol_ids_name(void *symbol_ids, uint64_t id, struct symbol_id_name *out)
{
	struct symbol_ids *all = symbol_ids;

	*out = (struct symbol_id_name){ .address = id & ~BARE_ADDRESS };
	if (id == 0 || id > all->table.count)
		return;

	const struct symbol_row *row = all->table.items[id - 1];
	out->address = row->linked_address + row->bias;
	if (!row->image)
		return;

	uint64_t start = symbol_start(all, row->image, address_within_function(row));
	const struct import_stub *stub = stub_at(all, row->image, start);
	out->module = row->image->name;
	out->module_offset = row->linked_address - object_span(row->image->object).start;
	out->symbol = stub ? stub->name : source_name_at(all->probes->source, row->image, start);
	out->symbol_offset = out->symbol ? row->linked_address - start : 0;
}

const struct symbol_id_source *symbol_ids_sources(void *symbol_ids, uint64_t id, size_t *count)
{
	const struct symbol_ids *all = symbol_ids;
	const struct symbol_row *row =
		id && id <= all->table.count ? all->table.items[id - 1] : NULL;

	*count = 0;
	if (!row || !row->image)
		return NULL;
	return source_frames_at(all->probes->source, row->image, address_within_function(row),
				count);
}
