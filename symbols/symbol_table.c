/*
 * One table out of .dynsym, .symtab and the .symtab of the debug file or of .gnu_debugdata.
 * A stripped Go program still has its own table of functions.
 *
 * It is sorted by address and then by preference, so the first of a run of aliases is the one to
 * show. A name that several sources give for one address is kept once, with its best rank.
 */
#include <string.h>

#include "symbols/go/functions.h"
#include "symbols/object_private.h"
#include "symbols/search.h"

enum { VERSION_HIDDEN = 0x8000 };

struct symbol_candidate {
	struct symbol symbol;
	bool is_local;
};

struct candidates {
	VECTOR_FIELDS(struct symbol_candidate);
};

static bool classify(const struct object *object, const Elf64_Sym *entry,
		     struct symbol_candidate *out)
{
	bool in_code = object_code_range_at(object, entry->st_value);
	struct symbol *symbol = &out->symbol;

	symbol->kind = SYMBOL_DATA;
	switch (ELF64_ST_TYPE(entry->st_info)) {
	case STT_FUNC:
		symbol->kind = out->is_local && suffix_marks_fragment(symbol->name)
				       ? SYMBOL_FRAGMENT
				       : SYMBOL_FUNCTION;
		return in_code;
	case STT_GNU_IFUNC:
		symbol->kind = SYMBOL_IFUNC;
		return in_code;
	case STT_OBJECT:
		return true;
	case STT_NOTYPE: /* Among code, a bare label could be anything. "$d" marks Arm data. */
		return !in_code && symbol->name[0] != '$';
	default:
		return false;
	}
}

static void find_stem(struct object *object, struct symbol *symbol)
{
	size_t length;

	symbol->derivation = suffix_parse(symbol->name, &length);
	if (symbol->derivation)
		symbol->stem = arena_strndup(&object->arena, symbol->name, length);
}

/* Static variables of several source files may share a name, which then stands for none. */
#define AMBIGUOUS_OFFSET UINT64_MAX

static void add_thread_local(struct object *object, const char *name, uint64_t offset)
{
	const uint64_t *known = map_get_name(&object->symbols.thread_locals, name);

	if (known && *known != offset)
		offset = AMBIGUOUS_OFFSET;
	map_put_name(&object->symbols.thread_locals, name,
		     arena_copy(&object->arena, &offset, sizeof offset));
}

static void consider(struct object *object, const Elf64_Sym *entry, const char *name,
		     bool is_obsolete, struct candidates *out)
{
	if (!name || !*name || entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS)
		return;

	const char *version = strchr(name + 1, '@');
	if (version) {
		is_obsolete = version[1] != '@';
		name = arena_strndup(&object->arena, name, (size_t)(version - name));
	}

	if (ELF64_ST_TYPE(entry->st_info) == STT_TLS)
		add_thread_local(object, name, entry->st_value);
	if (entry->st_value > object->span.end)
		return;

	uint64_t size = LESSER(entry->st_size, object->span.end - entry->st_value);
	struct symbol_candidate candidate = {
		.symbol = { .name = name,
			    .stem = name,
			    .address = entry->st_value,
			    .size = size,
			    .is_weak = ELF64_ST_BIND(entry->st_info) == STB_WEAK,
			    .is_obsolete = is_obsolete },
		.is_local = ELF64_ST_BIND(entry->st_info) == STB_LOCAL,
	};
	if (!classify(object, entry, &candidate))
		return;
	if (candidate.symbol.kind == SYMBOL_FUNCTION)
		find_stem(object, &candidate.symbol);
	vector_push(out, candidate);
}

static void collect_exported(struct object *object, struct candidates *out)
{
	struct dynamic_symbols table;

	if (!dynamic_symbols(object, &table)) {
		object_complain(object, "its dynamic symbols are damaged");
		return;
	}
	for (size_t i = 0; i < table.count; i++) {
		Elf64_Sym entry;
		Elf64_Versym version = 0;

		memcpy(&entry, table.entries + i * sizeof entry, sizeof entry);
		if (table.versions)
			memcpy(&version, table.versions + i * sizeof version, sizeof version);
		if (entry.st_name < table.strings_size)
			consider(object, &entry, table.strings + entry.st_name,
				 version & VERSION_HIDDEN, out);
	}
}

static void collect_symtab(struct object *object, Elf *elf, struct candidates *out)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(elf, ".symtab", &header);

	if (!section || header.sh_type != SHT_SYMTAB)
		return;

	Elf_Data *data = elf_getdata(section, NULL);
	bool damaged = !data;
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name);

		damaged |= !name;
		consider(object, &entry, name, false, out);
		object->symbols.has_locals = true;
	}
	if (damaged)
		object_complain(object, "its symbol table is damaged");
}

static void collect_go_functions(struct object *object, struct candidates *out)
{
	AUTO_VECTOR struct go_symbols functions = { 0 };

	go_list_symbols(object, &functions);
	VECTOR_EACH(function, &functions) {
		Elf64_Sym entry = { .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				    .st_shndx = SHN_XINDEX,
				    .st_value = function->range.start,
				    .st_size = function->range.end - function->range.start };

		consider(object, &entry, function->name, false, out);
		object->symbols.has_locals = true;
	}
}

static int compare_candidates(const void *a, const void *b)
{
	const struct symbol_candidate *left = a;
	const struct symbol_candidate *right = b;

	if (left->symbol.address != right->symbol.address)
		return COMPARE(left->symbol.address, right->symbol.address);

	const int differences[] = {
		COMPARE(left->symbol.kind, right->symbol.kind),
		COMPARE(left->symbol.derivation, right->symbol.derivation),
		COMPARE(left->is_local, right->is_local),
		COMPARE(strspn(left->symbol.name, "_"), strspn(right->symbol.name, "_")),
		COMPARE(left->symbol.is_obsolete, right->symbol.is_obsolete),
		COMPARE(left->symbol.size - 1, right->symbol.size - 1), /* no size comes last */
		COMPARE(left->symbol.is_weak, right->symbol.is_weak),
	};
	for (size_t i = 0; i < COUNT_OF(differences); i++)
		if (differences[i])
			return differences[i];
	return strcmp(left->symbol.name, right->symbol.name);
}

static void append(struct symbol_table *table, const struct symbol *fresh)
{
	struct symbol *first = map_get_name(&table->by_name, fresh->name);
	struct symbol *namesake = first ? first->last_namesake : NULL;

	if (namesake && namesake->address == fresh->address)
		return;

	size_t index = table->count++;
	struct symbol *symbol = &table->items[index];
	bool is_alias = index > 0 && symbol[-1].address == fresh->address;

	*symbol = *fresh;

	/* A resolver's own name is no name for the function that it picks. */
	is_alias = is_alias && (fresh->kind != SYMBOL_IFUNC || symbol[-1].kind == SYMBOL_IFUNC);
	symbol->preferred = is_alias ? symbol[-1].preferred : symbol;
	table->reach[index] = symbol->address + GREATER(symbol->size, 1);
	if (index > 0)
		table->reach[index] = GREATER(table->reach[index], table->reach[index - 1]);

	if (symbol->derivation) {
		symbol->next_derived = map_get_name(&table->derived, symbol->stem);
		map_put_name(&table->derived, symbol->stem, symbol);
	}
	(first ?: symbol)->last_namesake = symbol;
	if (namesake)
		namesake->namesake = symbol;
	else
		map_put_name(&table->by_name, symbol->name, symbol);
}

static const struct symbol_table *table_of(struct object *object)
{
	struct symbol_table *table = &object->symbols;
	AUTO_VECTOR struct candidates candidates = { 0 };

	if (table->is_read)
		return table;

	map_deinit(&table->by_name);
	map_deinit(&table->derived);
	map_deinit(&table->thread_locals);
	*table = (struct symbol_table){ .is_read = true };
	collect_exported(object, &candidates);
	collect_symtab(object, object->file.elf, &candidates);
	collect_symtab(object, object_debug_elf(object), &candidates);
	if (!table->has_locals)
		collect_go_functions(object, &candidates);
	if (!table->has_locals)
		collect_symtab(object, mini_debug_elf(object), &candidates);
	vector_sort(&candidates, compare_candidates);

	table->items = arena_alloc(&object->arena, (candidates.count + 1) * sizeof *table->items);
	table->reach = arena_alloc(&object->arena, (candidates.count + 1) * sizeof *table->reach);
	map_reserve(&table->by_name, candidates.count);
	VECTOR_EACH(candidate, &candidates)
		append(table, &candidate->symbol);
	return table;
}

const struct symbol *object_symbols(struct object *object, size_t *count)
{
	const struct symbol_table *table = table_of(object);

	*count = table->count;
	return table->items;
}

/* A Bloom filter of the pairs of characters in a text. A script may have hundreds of globs. */
struct sketch {
	uint64_t bits[2];
};

static struct sketch sketch_of(const char *text, size_t length)
{
	struct sketch sketch = { 0 };

	for (size_t i = 1; i < length; i++) {
		unsigned bit = ((uint8_t)text[i - 1] * 37U + (uint8_t)text[i]) % 128;

		sketch.bits[bit / 64] |= UINT64_C(1) << bit % 64;
	}
	return sketch;
}

void object_symbols_holding(struct object *object, const char *text, size_t length,
			    struct symbol_list *out)
{
	const struct symbol_table *table = table_of(object);
	struct sketch wanted = sketch_of(text, length), *sketches = table->sketches;

	if (!sketches) {
		sketches = arena_alloc(&object->arena, (table->count + 1) * sizeof *sketches);
		for (size_t i = 0; i < table->count; i++)
			sketches[i] = sketch_of(table->items[i].name, strlen(table->items[i].name));
		object->symbols.sketches = sketches;
	}
	for (size_t i = 0; i < table->count; i++)
		if (!(wanted.bits[0] & ~sketches[i].bits[0]) &&
		    !(wanted.bits[1] & ~sketches[i].bits[1]))
			vector_push(out, &table->items[i]);
}

const struct symbol *object_symbol_named(struct object *object, const char *name,
					 const struct symbol *previous)
{
	return previous ? previous->namesake : map_get_name(&table_of(object)->by_name, name);
}

bool object_thread_local_named(struct object *object, const char *name, uint64_t *offset)
{
	const uint64_t *found = map_get_name(&table_of(object)->thread_locals, name);

	if (!found || *found == AMBIGUOUS_OFFSET)
		return false;
	*offset = *found;
	return true;
}

/* Symbols can nest, so the innermost is sought, back to where none reaches this far. */
const struct symbol *object_symbol_at(struct object *object, uint64_t address)
{
	const struct symbol_table *table = table_of(object);

	for (size_t i = COUNT_UP_TO(table, address, address);
	     i-- > 0 && table->reach[i] > address;) {
		const struct symbol *symbol = &table->items[i];

		if (address - symbol->address < GREATER(symbol->size, 1))
			return symbol->preferred;
	}
	return NULL;
}

const struct symbol *object_symbol_before(struct object *object, uint64_t address)
{
	const struct symbol_table *table = table_of(object);
	size_t count = COUNT_UP_TO(table, address, address);

	return count > 0 ? table->items[count - 1].preferred : NULL;
}

const struct symbol *object_symbol_after(struct object *object, uint64_t address)
{
	const struct symbol_table *table = table_of(object);
	size_t index = COUNT_UP_TO(table, address, address);

	return index < table->count ? &table->items[index] : NULL;
}

bool object_is_stripped(struct object *object)
{
	return !table_of(object)->has_locals;
}
