/*
 * An address in a module is known by its file and its address as linked. So processes that map one
 * file at different addresses share its symbol IDs, and their stacks merge in an aggregation. Such
 * an ID is the number of a row in a table, counted from 1. Any other address is its own ID, with
 * the top bit set, so that heap pointers do not fill the table.
 *
 * A frame of a script has no address, and is known by its function, file and line.
 */
#include "tracer/probe/symbol_ids.h"

#include "base/buffer.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/options.h"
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

enum { PAGE_BITS = 12, PID_SHIFT = 40, MOST_BARE_PAGES = 1 << 16, MOST_SCRIPT_BYTES = 256 << 20 };

struct symbol_row {
	uint64_t number;
	struct image *image; /* NULL for an address that has the top bit itself */
	uint64_t linked_address;
	uint64_t bias; /* in the process where it was first seen */
	bool is_return_address;
	uint64_t frame_id; /* what stands for it in a stack; 0 until that is asked */
	const struct symbol_id_source *script; /* if it is a script's frame */
};

struct symbol_ids {
	struct probes *probes;
	struct arena arena;
	VECTOR(const struct symbol_row *) table;
	VECTOR(struct map) by_address; /* for no image, then for each */
	struct map
		stubs; /* struct import_stubs by the index of an image, named as they are shown */
	struct map bare_pages; /* where a look at /proc has found no module */

	struct map by_script_key;
	struct buffer script_key; /* the latest */
	size_t script_bytes;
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
	map_deinit(&symbol_ids->by_script_key);
	buffer_deinit(&symbol_ids->script_key);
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

static struct symbol_row *intern(struct symbol_ids *symbol_ids, struct symbol_row wanted)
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
	return row;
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

/*
 * The frames of a nameless function are one, so that its samples merge. The options that show where
 * in a function a frame is keep them apart. Each address is looked up once.
 */
static uint64_t frame_id(struct symbol_ids *symbol_ids, struct symbol_row *row)
{
	const struct options *options = symbol_ids->probes->options;

	if (options->noresolve || options->ulines || options->unnamed)
		return row->number;
	if (row->frame_id)
		return row->frame_id;

	uint64_t address = address_within_function(row);
	struct symbol_row function = { .image = row->image, .bias = row->bias };

	row->frame_id = row->number;
	if (!object_symbol_at(row->image->object, address) &&
	    !stub_at(symbol_ids, row->image, address) &&
	    object_frame_at(row->image->object, address)) {
		function.linked_address = symbol_start(symbol_ids, row->image, address);
		row->frame_id = intern(symbol_ids, function)->number;
	}
	return row->frame_id;
}

uint64_t symbol_ids_intern(struct symbol_ids *symbol_ids, const struct space *space,
			   uint64_t address, enum symbol_precision precision)
{
	const struct module *module = space ? space_module_at(space, address) : NULL;

	if (!module && address < BARE_ADDRESS)
		return address | BARE_ADDRESS;
	if (!module)
		return intern(symbol_ids, (struct symbol_row){ .linked_address = address })->number;

	struct symbol_row row = { .image = module->image,
				  .linked_address = address - module->bias,
				  .bias = module->bias,
				  .is_return_address = precision == PRECISION_RETURN_ADDRESS };
	if (precision == PRECISION_FRAME || precision == PRECISION_RETURN_ADDRESS)
		return frame_id(symbol_ids, intern(symbol_ids, row));
	if (precision == PRECISION_SYMBOL)
		row.linked_address = symbol_start(symbol_ids, row.image, row.linked_address);
	else if (precision == PRECISION_MODULE)
		row.linked_address = object_span(row.image->object).start;
	return intern(symbol_ids, row)->number;
}

bool symbol_id_is_address(uint64_t id)
{
	return id & BARE_ADDRESS;
}

uint64_t symbol_ids_of_frame(struct thread *thread, uint64_t pc, bool is_return_address)
{
	/* Like a call, an access that a watchpoint has caught is the instruction before the pc. */
	is_return_address |= pc == probe_thread(thread)->access_end;
	symbol_ids_module_at(thread, pc);
	return symbol_ids_intern(thread_probes(thread)->symbol_ids, thread_space(thread), pc,
				 is_return_address ? PRECISION_RETURN_ADDRESS : PRECISION_FRAME);
}

static struct symbol_row *add_script_row(struct symbol_ids *symbol_ids, const char *function,
					 const char *file, unsigned line)
{
	struct arena *arena = &symbol_ids->arena;
	struct symbol_row *row = ARENA_NEW(arena, struct symbol_row);
	const char *path = *file ? arena_strdup(arena, file) : NULL;
	struct symbol_id_source source = { arena_strdup(arena, function),
					   path ? path_basename(path) : NULL, line, path };

	row->script = arena_copy(arena, &source, sizeof source);
	row->number = symbol_ids->table.count + 1;
	vector_push(&symbol_ids->table, row);
	map_put_name(&symbol_ids->by_script_key, arena_strdup(arena, symbol_ids->script_key.bytes),
		     row);
	symbol_ids->script_bytes += sizeof *row + sizeof source + 2 * symbol_ids->script_key.length;
	return row;
}

/* In letters, as a key holds no NUL. printf() would take longer than all the rest. */
static void append_key_number(struct buffer *key, uint32_t number)
{
	char letters[8];

	for (size_t i = 0; i < sizeof letters; i++, number /= 16)
		letters[i] = (char)('a' + number % 16);
	buffer_append(key, letters, sizeof letters);
}

/* A program that keeps generating code could fill any table. */
uint64_t symbol_ids_intern_script(struct symbol_ids *symbol_ids, const char *function,
				  const char *file, unsigned line)
{
	struct buffer *key = &symbol_ids->script_key;

	buffer_truncate(key, 0);
	append_key_number(key, line);
	append_key_number(key, strlen(function));
	buffer_append_text(key, function);
	buffer_append_text(key, file);

	const struct symbol_row *row = map_get_name(&symbol_ids->by_script_key, key->bytes);
	if (row)
		return row->number;
	if (symbol_ids->script_bytes < MOST_SCRIPT_BYTES)
		return add_script_row(symbol_ids, function, file, line)->number;
	notice(symbol_ids->probes->notices,
	       "the names of scripts' frames fill %d MiB, and new ones are shown as 0x0",
	       MOST_SCRIPT_BYTES >> 20);
	return BARE_ADDRESS;
}

void symbol_ids_name(void *symbol_ids, uint64_t id, struct symbol_id_name *out)
{
	struct symbol_ids *all = symbol_ids;

	*out = (struct symbol_id_name){ .address = id & ~BARE_ADDRESS };
	if (id == 0 || id > all->table.count)
		return;

	const struct symbol_row *row = all->table.items[id - 1];
	out->address = row->linked_address + row->bias;
	if (row->script) {
		out->script = row->script;
		out->module = row->script->file;
		out->symbol = row->script->function;
	}
	if (!row->image)
		return;

	uint64_t start = symbol_start(all, row->image, address_within_function(row));
	const struct import_stub *stub = stub_at(all, row->image, start);
	out->module = row->image->name;
	out->module_offset = row->linked_address - object_span(row->image->object).start;
	out->symbol = stub ? stub->name : source_name_at(all->probes->source, row->image, start);

	bool is_in_function = out->symbol || object_frame_at(row->image->object, start);
	out->symbol_offset = is_in_function ? row->linked_address - start : 0;
}

const struct symbol_id_source *symbol_ids_sources(void *symbol_ids, uint64_t id, size_t *count)
{
	const struct symbol_ids *all = symbol_ids;
	const struct symbol_row *row =
		id && id <= all->table.count ? all->table.items[id - 1] : NULL;

	*count = row && row->script;
	if (!row || !row->image)
		return row ? row->script : NULL;
	return source_frames_at(all->probes->source, row->image, address_within_function(row),
				count);
}
