/* What PT_DYNAMIC leads to: the soname, the exported symbols and the relocations. */
#include <string.h>

#include "symbols/cursor.h"
#include "symbols/object_private.h"
#include "symbols/search.h"

/* 0 if the tag is absent. */
static uint64_t dynamic_value(const struct object *object, uint64_t wanted)
{
	struct range range = object->dynamic;
	struct cursor entries = cursor_over(object, range.start, range.end - range.start);

	for (;;) {
		uint64_t tag = cursor_unsigned(&entries, 8);
		uint64_t value = cursor_unsigned(&entries, 8);

		if (tag == DT_NULL)
			return 0;
		if (tag == wanted)
			return value;
	}
}

/* In memory, glibc adds the load bias to some entries and not to others; musl adds it to none. */
static uint64_t without_bias(const struct object *object, uint64_t pointer)
{
	uint64_t as_linked = pointer - object->image_bias;

	return pointer && range_contains(object->span, as_linked) ? as_linked : pointer;
}

static uint64_t dynamic_address(const struct object *object, uint64_t tag)
{
	return without_bias(object, dynamic_value(object, tag));
}

static const char *dynamic_string(const struct object *object, uint64_t offset)
{
	struct cursor text = { 0 };

	if (!offset)
		return NULL;
	text.bytes = object_bytes(object, dynamic_address(object, DT_STRTAB) + offset, &text.left);
	text.failed = !text.bytes;

	const char *string = cursor_string(&text);
	return text.failed ? NULL : string;
}

const char *dynamic_soname(const struct object *object)
{
	return dynamic_string(object, dynamic_value(object, DT_SONAME));
}

static uint64_t word_at(const struct object *object, uint64_t address)
{
	struct cursor word = cursor_over(object, address, 4);

	return cursor_unsigned(&word, 4);
}

/*
 * Nothing states how many symbols there are. A GNU hash table is four words (buckets, first hashed
 * symbol, filter size, shift), a filter, the buckets and the chains. The chain that starts last
 * ends with the last symbol, whose hash is odd.
 */
static size_t count_by_gnu_hash(const struct object *object, uint64_t table)
{
	uint64_t bucket_count = word_at(object, table);
	uint64_t first_hashed = word_at(object, table + 4);
	uint64_t buckets_address = table + 16 + 8 * word_at(object, table + 8);
	struct cursor buckets = cursor_over(object, buckets_address, 4 * bucket_count);
	uint64_t last = 0;

	while (buckets.left > 0) {
		uint64_t first_in_chain = cursor_unsigned(&buckets, 4);

		last = GREATER(last, first_in_chain);
	}
	if (last < first_hashed)
		return first_hashed;

	uint64_t link = buckets.address + 4 * (last - first_hashed);
	for (; object_bytes_left(object, link) && !(word_at(object, link) & 1); link += 4)
		last++;
	return last + 1;
}

static size_t count_symbols(const struct object *object)
{
	uint64_t hash = dynamic_address(object, DT_HASH);
	uint64_t gnu_hash = dynamic_address(object, DT_GNU_HASH);

	if (hash)
		return word_at(object, hash + 4);
	return gnu_hash ? count_by_gnu_hash(object, gnu_hash) : 0;
}

static const uint8_t *dynamic_table(const struct object *object, uint64_t tag, uint64_t size)
{
	uint64_t address = dynamic_address(object, tag);

	return address ? cursor_over(object, address, size).bytes : NULL;
}

bool dynamic_symbols(const struct object *object, struct dynamic_symbols *out)
{
	out->count = count_symbols(object);
	out->entries = dynamic_table(object, DT_SYMTAB, out->count * sizeof(Elf64_Sym));
	out->versions = dynamic_table(object, DT_VERSYM, out->count * sizeof(Elf64_Versym));
	out->strings_size = dynamic_value(object, DT_STRSZ);
	out->strings = (const char *)dynamic_table(object, DT_STRTAB, out->strings_size);

	return out->count == 0 || (out->entries && out->strings && out->strings_size > 0 &&
				   out->strings[out->strings_size - 1] == '\0');
}

static int compare_relocations(const void *a, const void *b)
{
	const struct relative_relocation *left = a;
	const struct relative_relocation *right = b;

	return COMPARE(left->address, right->address);
}

/* Linkers put the relative relocations first, and count them. */
static void read_relocations(struct object *object)
{
	uint64_t size = dynamic_value(object, DT_RELACOUNT) * sizeof(Elf64_Rela);
	struct cursor entries = cursor_over(object, dynamic_address(object, DT_RELA), size);

	object->relocations_are_read = true;
	while (entries.left > 0) {
		uint64_t address = cursor_unsigned(&entries, 8);

		cursor_take(&entries, 8);
		vector_push(&object->relocations,
			    (struct relative_relocation){ address, cursor_unsigned(&entries, 8) });
	}
	vector_sort(&object->relocations, compare_relocations);
}

bool object_pointer_at(struct object *object, uint64_t address, uint64_t *out)
{
	struct cursor place = cursor_over(object, address, 8);

	*out = without_bias(object, cursor_unsigned(&place, 8));
	if (place.failed || *out)
		return !place.failed;

	/* GNU ld writes the value in its place too, but lld leaves it to the relocation. */
	if (!object->relocations_are_read)
		read_relocations(object);

	size_t count = COUNT_UP_TO(&object->relocations, address, address);
	if (count > 0 && object->relocations.items[count - 1].address == address)
		*out = object->relocations.items[count - 1].value;
	return true;
}

/*
 * A copy relocation has another number on each CPU, but it alone fills in the symbol that it names.
 */
uint64_t object_copy_of(struct object *object, const char *name)
{
	const struct symbol *symbol = object_symbol_named(object, name, NULL);
	struct cursor entries = cursor_over(object, dynamic_address(object, DT_RELA),
					    symbol ? dynamic_value(object, DT_RELASZ) : 0);

	while (symbol && entries.left > 0 && !entries.failed) {
		uint64_t address = cursor_unsigned(&entries, 8);
		uint64_t entry = dynamic_address(object, DT_SYMTAB) +
				 ELF64_R_SYM(cursor_unsigned(&entries, 8)) * sizeof(Elf64_Sym);
		struct cursor value = cursor_over(object, entry + offsetof(Elf64_Sym, st_value), 8);

		cursor_take(&entries, 8);
		if (address == symbol->address && cursor_unsigned(&value, 8) == address)
			return address;
	}
	return 0;
}

/* A file that exports nothing has no hash table to count its symbols, so each is read by itself. */
static const char *function_name(const struct object *object, uint64_t index)
{
	uint64_t address = dynamic_address(object, DT_SYMTAB) + index * sizeof(Elf64_Sym);
	struct cursor entry = cursor_over(object, address, sizeof(Elf64_Sym));
	uint64_t name = cursor_unsigned(&entry, 4);
	unsigned type = ELF64_ST_TYPE(cursor_unsigned(&entry, 1));

	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE
		       ? dynamic_string(object, name)
		       : NULL;
}

static void add_imports(const struct object *object, uint64_t table_tag, uint64_t size_tag,
			struct range slots, struct map *out)
{
	struct cursor entries = cursor_over(object, dynamic_address(object, table_tag),
					    dynamic_value(object, size_tag));

	while (entries.left > 0 && !entries.failed) {
		uint64_t slot = cursor_unsigned(&entries, 8);
		uint64_t index = ELF64_R_SYM(cursor_unsigned(&entries, 8));
		const char *name = index ? function_name(object, index) : NULL;

		cursor_take(&entries, 8);
		if (name && range_contains(slots, slot))
			map_put(out, slot, (void *)name);
	}
}

/* A variable may start out as a function's address too, but only the GOT is sure to keep it. */
void object_imports(struct object *object, struct map *out)
{
	struct range got = { 0 };

	object_section(object, ".got", &got);
	add_imports(object, DT_JMPREL, DT_PLTRELSZ, object->span, out);
	add_imports(object, DT_RELA, DT_RELASZ, got, out);
}
