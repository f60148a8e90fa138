/*
 * The runtime's `moduledata` points to the table's header, which gives the places of five parts:
 *
 *	header   magic, 0, 0, size of an instruction, size of a pointer, number of functions,
 *	         number of files, [start of the code,] offsets of the parts
 *	names    of functions, each with a NUL
 *	units    for each package, the offsets of the paths of its files
 *	paths
 *	runs     pairs of varints: the change of a value, and how many instructions have it
 *	records  pairs of (entry, offset of the record) by address, then a record for each function
 *
 * The table has a section of its own only in some builds, so we go by `moduledata` as the runtime
 * does. That is known by its first words: the header's address, and a slice of the names after it.
 */
#include "symbols/go/table.h"

#include <string.h>

#include "symbols/object_private.h"

enum { WORD = 8, LONGEST_HEADER = 128, LONGEST_RECORD = 512, LONGEST_VERSION = 256 };
enum { NAMES, UNITS, PATHS, RUNS, RECORDS, PART_COUNT };
enum { MODULE_TEXT_WORD = 22, FLAG_SETS_SP = 1 << 1 };

/* Of the lists of runs and of addresses at the end of a record. */
enum { RUNS_OF_INLINED_CALLS = 2, DATA_ARGUMENT_MAP = 0, DATA_INLINE_TREE = 3 };

static const struct go_format {
	uint32_t magic;
	unsigned first_release;
	unsigned address_size;     /* 4 where addresses are offsets from a base */
	unsigned module_data_word; /* where moduledata has the base of the functions' data */
	unsigned start_line_size;
	unsigned call_size, call_name_offset; /* in the inline tree; the call site is next */
} formats[] = {
	{ 0xfffffffa, 16, 8, 0, 0, 20, 12 },
	{ 0xfffffff0, 18, 4, 38, 0, 20, 12 },
	{ 0xfffffff1, 20, 4, 40, 4, 16, 4 },
};

struct go_table {
	struct object *object;
	const struct go_format *format;
	unsigned release, instruction_size;
	uint64_t function_count;
	uint64_t code_base, data_base;
	struct cursor parts[RECORDS];
	uint64_t records; /* they are read as they are needed */
};

/* --- Finding it --- */

static uint64_t module_word(struct object *object, uint64_t module, unsigned index)
{
	uint64_t word = 0;

	return object_pointer_at(object, module + WORD * index, &word) ? word : 0;
}

static bool read_parts(struct go_table *table, uint64_t address, struct cursor *header)
{
	uint64_t start = cursor_unsigned(header, WORD);

	for (size_t part = 0; part < RECORDS; part++) {
		uint64_t end = cursor_unsigned(header, WORD);

		table->parts[part] = cursor_over(table->object, address + start, end - start);
		if (table->parts[part].failed)
			return false;
		start = end;
	}
	table->records = address + start;
	return table->function_count <
	       object_bytes_left(table->object, table->records) / (2 * table->format->address_size);
}

static bool read_header(struct go_table *table, uint64_t module)
{
	uint64_t address = module_word(table->object, module, 0);
	uint64_t size = module_word(table->object, module, 1) - address;

	if (size == 0 || size > LONGEST_HEADER)
		return false;

	struct cursor header = cursor_over(table->object, address, size);
	uint64_t magic = cursor_unsigned(&header, 6);

	table->format = NULL;
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i].magic == magic)
			table->format = &formats[i];
	table->instruction_size = cursor_unsigned(&header, 1);
	if (!table->format || cursor_unsigned(&header, 1) != WORD)
		return false;
	table->function_count = cursor_unsigned(&header, WORD);
	cursor_take(&header, WORD);
	if (table->format->address_size < WORD) {
		cursor_take(&header, WORD); /* Go 1.26 no longer fills in the start of the code */
		table->code_base = module_word(table->object, module, MODULE_TEXT_WORD);
		table->data_base =
			module_word(table->object, module, table->format->module_data_word);
	}
	return read_parts(table, address, &header);
}

static bool search_section(struct go_table *table, const char *name)
{
	GElf_Shdr section;

	if (!elf_file_section(table->object->file.elf, name, &section))
		return false;

	uint64_t size = LESSER(section.sh_size, object_bytes_left(table->object, section.sh_addr));
	for (uint64_t offset = 0; offset < size; offset += WORD)
		if (read_header(table, section.sh_addr + offset))
			return true;
	return false;
}

/* From Go 1.18 on the version follows the 32 bytes of the header. Before, that points to it. */
static unsigned read_release(struct object *object, const GElf_Shdr *build_info)
{
	enum { FLAGS = 15, VERSION_FOLLOWS = 2, POINTER_WORD = 2, HEADER_SIZE = 32 };
	struct cursor info = cursor_over(object, build_info->sh_addr, build_info->sh_size);
	struct cursor version;

	cursor_take(&info, FLAGS);
	if (cursor_unsigned(&info, 1) & VERSION_FOLLOWS) {
		cursor_take(&info, HEADER_SIZE - FLAGS - 1);
		version = cursor_take(&info, cursor_uleb128(&info));
	} else {
		uint64_t string = module_word(object, build_info->sh_addr, POINTER_WORD);

		version = cursor_over(object, module_word(object, string, 0),
				      module_word(object, string, 1));
	}

	AUTO_FREE char *text = xstrndup(version.failed ? "" : (const char *)version.bytes,
					LESSER(version.left, LONGEST_VERSION));
	const char *prefix = strstr(text, "go1.");
	return prefix ? (uint8_t)strtoul(prefix + strlen("go1."), NULL, 10) : 0;
}

const struct go_table *object_go_table(struct object *object)
{
	struct go_table table = { .object = object };
	GElf_Shdr build_info;

	if (object->go_is_sought)
		return object->go;
	object->go_is_sought = true;
	if (!elf_file_section(object->file.elf, ".go.buildinfo", &build_info))
		return NULL;
	table.release = read_release(object, &build_info);
	if (!search_section(&table, ".go.module") && !search_section(&table, ".noptrdata")) {
		object_complain(object,
				"its table of Go functions is damaged, or not that of Go 1.16 to "
				"1.%d, so it is traced as if it were C",
				GO_NEWEST_RELEASE);
		return NULL;
	}
	if (table.release > GO_NEWEST_RELEASE)
		object_complain(object, "it is from Go 1.%u, and is read as that of 1.%d would be",
				table.release, GO_NEWEST_RELEASE);
	table.release = GREATER(table.release, table.format->first_release);
	object->go = arena_copy(&object->arena, &table, sizeof table);
	return object->go;
}

unsigned go_release(const struct go_table *table)
{
	return table->release;
}

/* --- Functions --- */

static struct cursor part_at(const struct go_table *table, size_t part, uint64_t offset)
{
	struct cursor cursor = table->parts[part];

	cursor_take(&cursor, offset);
	return cursor;
}

static const char *text_at(const struct go_table *table, size_t part, uint64_t offset)
{
	struct cursor cursor = part_at(table, part, offset);

	return cursor_string(&cursor);
}

/* In a position-independent file, a whole address may be left to a relocation. */
static uint64_t take_address(const struct go_table *table, struct cursor *cursor, uint64_t base)
{
	struct cursor field = cursor_take(cursor, table->format->address_size);

	if (field.failed || field.left == WORD)
		return field.failed ? 0 : module_word(table->object, field.address, 0);

	uint64_t offset = cursor_unsigned(&field, sizeof(uint32_t));
	return offset == UINT32_MAX ? 0 : base + offset;
}

static struct cursor index_entry(const struct go_table *table, size_t index)
{
	uint64_t size = 2 * table->format->address_size;

	return cursor_over(table->object, table->records + index * size, size);
}

/* The record ends with a list of runs, and then one of addresses. */
static void read_lists(struct cursor *record, uint32_t run_count, uint32_t data_count,
		       struct go_function *out)
{
	const struct go_table *table = out->table;

	for (uint32_t i = 0; i < run_count && !record->failed; i++) {
		uint32_t runs = cursor_unsigned(record, 4);

		if (i == RUNS_OF_INLINED_CALLS)
			out->inlined_calls = runs;
	}
	cursor_take(record, record->address % table->format->address_size);
	for (uint32_t i = 0; i < data_count && i <= DATA_INLINE_TREE; i++) {
		uint64_t address = take_address(table, record, table->data_base);

		if (i == DATA_ARGUMENT_MAP)
			out->has_argument_map = address != 0;
		else if (i == DATA_INLINE_TREE)
			out->inline_tree = address;
	}
}

size_t go_function_count(const struct go_table *table)
{
	return table->function_count;
}

bool go_function_read(const struct go_table *table, size_t index, struct go_function *out)
{
	struct cursor pair = index_entry(table, index);

	*out = (struct go_function){ table, .entry = take_address(table, &pair, table->code_base) };

	uint64_t address = table->records + cursor_unsigned(&pair, table->format->address_size);
	uint64_t size = LESSER(object_bytes_left(table->object, address), LONGEST_RECORD);
	struct cursor record = cursor_over(table->object, address, size);

	cursor_take(&record, table->format->address_size);
	out->name = text_at(table, NAMES, cursor_unsigned(&record, 4));
	out->arguments_size = cursor_unsigned(&record, 4);
	cursor_take(&record, 4); /* where it resumes after recover() */
	out->frame_sizes = cursor_unsigned(&record, 4);
	out->files = cursor_unsigned(&record, 4);
	out->lines = cursor_unsigned(&record, 4);

	uint32_t run_count = cursor_unsigned(&record, 4);
	out->first_file = cursor_unsigned(&record, 4);
	cursor_take(&record, table->format->start_line_size + 1); /* and its role in the runtime */
	out->sets_sp = cursor_unsigned(&record, 2) & FLAG_SETS_SP;
	read_lists(&record, run_count, cursor_unsigned(&record, 1), out);
	return !record.failed && *out->name && out->frame_sizes;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out)
{
	size_t low = 0;

	for (size_t high = table ? table->function_count : 0; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct cursor pair = index_entry(table, middle);

		if (take_address(table, &pair, table->code_base) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && go_function_read(table, low - 1, out) &&
	       go_value_at(out, out->frame_sizes, address) >= 0;
}

uint64_t go_function_end(const struct go_function *function)
{
	struct go_run run = go_run_begin(function, function->frame_sizes);

	go_run_seek(&run, UINT64_MAX);
	return run.range.end;
}

/* --- Runs --- */

struct go_run go_run_begin(const struct go_function *function, uint32_t member)
{
	return (struct go_run){
		.range = { function->entry, function->entry },
		.value = -1,
		.rest = member ? part_at(function->table, RUNS, member)
			       : (struct cursor){ .failed = true },
		.instruction_size = function->table->instruction_size,
	};
}

/* A change has its sign in the lowest bit. One of 0 ends the list, unless it is the first. */
bool go_run_next(struct go_run *run)
{
	uint32_t change = cursor_uleb128(&run->rest);
	uint64_t size = (uint32_t)cursor_uleb128(&run->rest) * (uint64_t)run->instruction_size;

	if (run->rest.failed || size == 0 || (change == 0 && run->range.start != run->range.end)) {
		run->rest = (struct cursor){ .failed = true };
		return false;
	}
	run->value = (int32_t)((uint32_t)run->value + (change >> 1 ^ -(change & 1)));
	run->range = (struct range){ run->range.end, run->range.end + size };
	return true;
}

int32_t go_run_seek(struct go_run *run, uint64_t address)
{
	while (run->range.end <= address)
		if (!go_run_next(run))
			return -1;
	return address < run->range.start ? -1 : run->value;
}

int32_t go_value_at(const struct go_function *function, uint32_t member, uint64_t address)
{
	struct go_run run = go_run_begin(function, member);

	return go_run_seek(&run, address);
}

const char *go_file_name(const struct go_function *function, int32_t file)
{
	uint64_t index = (uint64_t)function->first_file + (uint32_t)file;
	struct cursor unit = part_at(function->table, UNITS, sizeof(uint32_t) * index);
	const char *path = text_at(function->table, PATHS, cursor_unsigned(&unit, 4));

	return unit.failed || !*path ? NULL : path;
}

bool go_inlined_call(const struct go_function *function, int32_t index, struct go_inlined_call *out)
{
	const struct go_table *table = function->table;
	uint64_t address = function->inline_tree + (uint64_t)index * table->format->call_size;

	if (index < 0 || !function->inline_tree)
		return false;

	struct cursor call = cursor_over(table->object, address + table->format->call_name_offset,
					 2 * sizeof(uint32_t));
	out->name = text_at(table, NAMES, cursor_unsigned(&call, 4));
	out->call_site = function->entry + cursor_unsigned(&call, 4);
	return !call.failed && *out->name;
}
