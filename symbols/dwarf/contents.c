/*
 * The types of the standard libraries of C++, Rust and Go that hold something.
 *
 * Each is known by its name and by the names of a few members. How deep those lie in bases and
 * wrappers changes from release to release, so they are sought at any depth, and their offsets come
 * from the debug information. A type in which they are not found stays a plain struct.
 */
#include "base/native_contents.h"
#include "base/text.h"
#include "symbols/dwarf/reader.h"

enum { WORD = 8, DEEPEST_MEMBER = 10, MOST_STEPS = 1 << 14, LIBCXX_STRING_SIZE = 24 };
enum { GO_KIND = 0x2900, GO_KIND_SLICE = 23, GO_KIND_STRING = 24 };

/* The first row that fits is taken. A member a.b is a b that lies anywhere within an a. */
struct library_type {
	const char *names; /* as family_of() gives them */
	enum contents_kind kind;
	enum contents_extent extent;
	const char *pointer_member, *extent_member;
	const char *inner_member; /* of what the pointer points to, if the elements are in there */
};

#define TEXT_BY(how) CONTENTS_TEXT, EXTENT_##how
#define ELEMENTS_BY(how) CONTENTS_ELEMENTS, EXTENT_##how
#define BITS_BY(how) CONTENTS_BITS, EXTENT_##how
#define POINTEE CONTENTS_POINTEE, EXTENT_COUNT

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* clang-format off */
static const struct library_type library_types[] = {
	/* libstdc++ */
	{ "std::basic_string",      TEXT_BY(COUNT),     "_M_p", "_M_string_length" },
	{ "std::basic_string",      TEXT_BY(NUL),       "_M_p" },
	{ "std::basic_string_view", TEXT_BY(COUNT),     "_M_str", "_M_len" },
	{ "std::vector",            BITS_BY(BIT_END),   "_M_start._M_p", "_M_finish._M_p" },
	{ "std::vector",            ELEMENTS_BY(END),   "_M_start", "_M_finish" },
	{ "std::span",              ELEMENTS_BY(COUNT), "_M_ptr", "_M_extent_value" },
	{ "std::initializer_list",  ELEMENTS_BY(COUNT), "_M_array", "_M_len" },
	{ "std::unique_ptr",        POINTEE,            "_M_head_impl" },
	{ "std::shared_ptr",        POINTEE,            "_M_ptr" },

	/* libc++ */
	{ "std::basic_string",      TEXT_BY(COUNT_OR_SHORT), "__l.__data_", "__l.__size_" },
	{ "std::basic_string_view", TEXT_BY(COUNT),     "__data_", "__size_" },
	{ "std::basic_string_view", TEXT_BY(COUNT),     "__data", "__size" },
	{ "std::vector",            ELEMENTS_BY(END),   "__begin_", "__end_" },
	{ "std::vector",            BITS_BY(COUNT),     "__begin_", "__size_" },
	{ "std::span",              ELEMENTS_BY(COUNT), "__data_", "__size_" },
	{ "std::span",              ELEMENTS_BY(COUNT), "__data", "__size" },
	{ "std::initializer_list",  ELEMENTS_BY(COUNT), "__begin_", "__size_" },
	{ "std::unique_ptr",        POINTEE,            "__ptr_.__value_" },
	{ "std::unique_ptr std::shared_ptr", POINTEE,   "__ptr_" },

	/* Rust */
	{ "alloc::string::String std::path::PathBuf std::ffi::os_str::OsString",
	                            TEXT_BY(COUNT),     "pointer", "len" },
	{ "alloc::vec::Vec",        ELEMENTS_BY(COUNT), "pointer", "len" },
	{ "&str",                   TEXT_BY(COUNT),     "data_ptr", "length" },
	{ "&[T]",                   ELEMENTS_BY(COUNT), "data_ptr", "length" },
	{ "Rc<str>",                TEXT_BY(COUNT),     "data_ptr", "length", "value" },
	{ "Rc<str>",                TEXT_BY(COUNT),     "data_ptr", "length", "data" },
	{ "Rc<[T]>",                ELEMENTS_BY(COUNT), "data_ptr", "length", "value" },
	{ "Rc<[T]>",                ELEMENTS_BY(COUNT), "data_ptr", "length", "data" },
	{ "alloc::rc::Rc",          POINTEE,            "pointer", NULL, "value" },
	{ "alloc::sync::Arc",       POINTEE,            "pointer", NULL, "data" },

	/* Go */
	{ "go:string",              TEXT_BY(COUNT),     "str", "len" },
	{ "go:slice",               ELEMENTS_BY(COUNT), "array", "len" },
};
/* clang-format on */

static const struct native_type character = { NATIVE_INTEGER, "char", 1, .is_signed = true,
					      .is_character = true };
static const struct native_type nothing = { NATIVE_VOID, "void" };

/* --- Names --- */

static const char *after_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (text_starts_with(text, *prefixes))
			return text + strlen(*prefixes);
	return NULL;
}

/* A Rust pointer to a slice or a text has its length beside it. NULL for any other type. */
static const char *wide_pointer_family(const char *name)
{
	static const char *const plain[] = { "&mut ", "&", "*const ", "*mut ", "alloc::boxed::Box<",
					     NULL };
	static const char *const counted[] = { "alloc::rc::Rc<", "alloc::sync::Arc<", NULL };
	static const char *const texts[] = { "str", "std::path::Path", "std::ffi::os_str::OsStr",
					     NULL };
	const char *pointee = after_any(name, plain) ?: after_any(name, counted);
	const char *end = pointee ? after_any(pointee, texts) : NULL;

	if (end && strchr(",>", *end))
		return after_any(name, plain) ? "&str" : "Rc<str>";
	if (pointee && *pointee == '[')
		return after_any(name, plain) ? "&[T]" : "Rc<[T]>";
	return NULL;
}

/* Whether it is the template's own instance, and no class within that. */
static bool ends_with_its_arguments(const char *arguments)
{
	size_t depth = 0;

	for (const char *at = arguments; *at; at++) {
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (depth == 0)
			return !at[1];
	}
	return true;
}

/* Its name without template arguments, and without an inline namespace such as std::__cxx11. */
static char *family_of(struct debug_type *record)
{
	const char *name = record->type.name ?: "";
	uint64_t go_kind = die_number(&record->die, GO_KIND, 0);
	int length = (int)strcspn(name, "<");
	const char *last = memrchr(name, ':', length);

	if (go_kind == GO_KIND_STRING || go_kind == GO_KIND_SLICE)
		return xstrdup(go_kind == GO_KIND_STRING ? "go:string" : "go:slice");
	if (!ends_with_its_arguments(name + length) && *name != '&' && *name != '*')
		return xstrdup("");
	if (text_starts_with(name, "std::__"))
		return xasprintf("std:%.*s", (int)(name + length - last), last);
	return xstrndup(name, length);
}

/* --- Members --- */

struct found_member {
	const struct native_type *type; /* resolved */
	uint64_t offset;
};

struct member_search {
	const char *name;
	size_t length, steps;
	struct found_member found;
};

static bool search_at_depth(struct member_search *search, struct found_member whole, unsigned depth)
{
	for (size_t i = 0; native_type_is_record(whole.type) && i < whole.type->count; i++) {
		const struct native_member *member = &whole.type->members[i];
		struct found_member part = { native_type_resolve(member->type),
					     whole.offset + member->bit_offset / 8 };

		if (++search->steps > MOST_STEPS)
			return false;
		search->found = part;
		if (depth > 0 ? search_at_depth(search, part, depth - 1)
			      : member->name &&
					strncmp(member->name, search->name, search->length) == 0 &&
					!member->name[search->length])
			return true;
	}
	return false;
}

/* Moves to the member that lies least deep. */
static bool enter_member(struct found_member *at, const char *path)
{
	struct member_search search = { path, strcspn(path, ".") };

	for (unsigned depth = 0; depth < DEEPEST_MEMBER; depth++) {
		if (search_at_depth(&search, *at, depth)) {
			*at = search.found;
			return !path[search.length] || enter_member(at, path + search.length + 1);
		}
	}
	return false;
}

/* A member that lies within the record, and is one word. Rust wraps those in structs. */
static bool find_word(const struct native_type *record, const char *path, struct found_member *out)
{
	*out = (struct found_member){ record, 0 };
	if (!enter_member(out, path) || native_type_size(out->type) != WORD)
		return false;
	for (size_t i = 0; native_type_is_record(out->type) && i < out->type->count;) {
		const struct native_type *inner = native_type_resolve(out->type->members[i++].type);

		if (native_type_size(inner) == WORD)
			out->type = inner, i = 0;
	}
	return out->offset + WORD <= record->size;
}

/* NULL if it has none, or the debug information does not say. */
static const struct native_type *first_template_argument(struct debug_type *record)
{
	const struct native_type *type = NULL;

	DIE_EACH_CHILD(child, &record->definition) {
		if (dwarf_tag(&child) != DW_TAG_template_type_parameter)
			continue;

		AUTO_ERROR struct error *error = type_of(record->info, &child, &type);
		return error ? NULL : native_type_resolve(type);
	}
	return NULL;
}

/* --- Strings, sequences and smart pointers --- */

static bool enter_pointee(const char *member, struct native_contents *contents)
{
	AUTO_ERROR struct error *error = native_type_complete(contents->element);
	struct found_member inner = { native_type_resolve(contents->element), 0 };

	if (error || !enter_member(&inner, member))
		return false;
	contents->element = inner.type;
	if (contents->kind != CONTENTS_POINTEE && inner.type->kind == NATIVE_ARRAY &&
	    inner.type->count == 0)
		contents->element = inner.type->target;
	contents->header_size = inner.offset;
	return true;
}

/* The pointer's own type is not always that of the elements. */
static bool settle_element(struct debug_type *record, const char *family,
			   struct native_contents *contents)
{
	const struct native_type *argument = first_template_argument(record);
	const struct native_type *element = native_type_resolve(contents->element);

	if (text_equal(family, "alloc::vec::Vec"))
		contents->element = argument;
	else if (contents->kind == CONTENTS_TEXT && !text_starts_with(family, "std::basic_string"))
		contents->element = &character;
	else if (contents->kind == CONTENTS_TEXT)
		return element->kind == NATIVE_INTEGER &&
		       (element->size == 1 || element->size == 2 || element->size == 4);
	else if (contents->kind == CONTENTS_POINTEE && text_starts_with(family, "std::") &&
		 argument && argument->kind == NATIVE_ARRAY)
		contents->element = &nothing; /* their number is not kept */
	return contents->element;
}

static bool fit_row(struct debug_type *record, const char *family, const struct library_type *row,
		    struct native_contents *out)
{
	const struct native_type *type = &record->type;
	struct found_member pointer, extent = { 0 };

	if (!text_has_word(row->names, family) || !find_word(type, row->pointer_member, &pointer) ||
	    pointer.type->kind != NATIVE_POINTER ||
	    (row->extent_member && !find_word(type, row->extent_member, &extent)))
		return false;
	if ((row->extent == EXTENT_COUNT_OR_SHORT && type->size != LIBCXX_STRING_SIZE) ||
	    (row->extent == EXTENT_BIT_END && extent.offset + 2 * WORD > type->size))
		return false;
	*out = (struct native_contents){ row->kind, pointer.type->target, pointer.offset,
					 .extent = row->extent, .extent_offset = extent.offset };
	return (!row->inner_member || enter_pointee(row->inner_member, out)) &&
	       settle_element(record, family, out);
}

static bool fit_optional(struct debug_type *record, const char *tag_member,
			 const char *payload_member, struct native_contents *out)
{
	struct found_member tag = { &record->type, 0 }, payload = tag;

	if (!enter_member(&tag, tag_member) || !enter_member(&payload, payload_member) ||
	    tag.offset >= record->type.size)
		return false;

	const struct native_variant variants[] = {
		{ "nullopt", .tag = 0 },
		{ .is_default = true, .payload = payload.type, .offset = payload.offset },
	};
	*out = (struct native_contents){
		CONTENTS_VARIANT,
		.tag_offset = tag.offset,
		.tag_size = 1,
		.variant_count = COUNT_OF(variants),
		.variants = arena_copy(&record->info->arena, variants, sizeof variants),
	};
	return true;
}

static bool is_of_a_library(const char *family)
{
	for (size_t i = 0; i < COUNT_OF(library_types); i++)
		if (text_has_word(library_types[i].names, family))
			return true;
	return text_has_word("std::optional", family);
}

/* No other type is made complete, since that can take a search of the whole file. */
static bool fit_family(struct debug_type *record, const char *family, struct native_contents *out)
{
	if (!is_of_a_library(family))
		return false;

	AUTO_ERROR struct error *error = native_type_complete(&record->type);
	if (error || record->type.is_opaque)
		return false;
	for (size_t i = 0; i < COUNT_OF(library_types); i++)
		if (fit_row(record, family, &library_types[i], out))
			return true;
	return text_equal(family, "std::optional") &&
	       (fit_optional(record, "_M_engaged", "_M_value", out) ||
		fit_optional(record, "__engaged_", "__val_", out));
}

const struct native_contents *contents_of_record(const struct native_type *type)
{
	struct debug_type *record = CONTAINER_OF(type, struct debug_type, type);
	struct native_contents contents;

	if (record->contents_are_sought)
		return record->contents;
	record->contents_are_sought = true;

	/* Rc<[T; 3]> looks like a wide pointer, and is none. */
	AUTO_FREE char *wide_family = xstrdup(wide_pointer_family(type->name ?: "") ?: "");
	AUTO_FREE char *family = family_of(record);
	if (variants_read(record, &contents) || fit_family(record, wide_family, &contents) ||
	    fit_family(record, family, &contents))
		record->contents = arena_copy(&record->info->arena, &contents, sizeof contents);
	return record->contents;
}

const struct native_contents *contents_of_pointer(const struct native_type *type)
{
	struct debug_type *pointer = CONTAINER_OF(type, struct debug_type, type);
	struct native_contents contents = { CONTENTS_POINTEE, type->target };

	if (!pointer->contents && type->name && text_starts_with(type->name, "alloc::boxed::Box<"))
		pointer->contents = arena_copy(&pointer->info->arena, &contents, sizeof contents);
	return pointer->contents;
}

#define GNU_STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define LLVM_STRING                                                                                \
	"std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >"

/*
 * clang leaves std::string, or a part of it, to the debug information of the library, which is
 * seldom installed. Its layout is part of that library's ABI.
 */
bool contents_define_string(struct native_type *type)
{
	static const struct native_type text = { NATIVE_POINTER, .size = WORD,
						 .target = &character };
	static const struct native_type count = { NATIVE_INTEGER, "unsigned long", WORD };
	static const struct native_member gnu[] = { { "_M_p", &text },
						    { "_M_string_length", &count, 64 } };
	static const struct native_member lengthy[] = { { "__size_", &count, 64 },
							{ "__data_", &text, 128 } };
	static const struct native_type long_form = { NATIVE_STRUCT, "__long", LIBCXX_STRING_SIZE,
						      .count = COUNT_OF(lengthy),
						      .members = lengthy };
	static const struct native_member llvm[] = { { "__l", &long_form } };
	static const struct native_type known[] = {
		{ NATIVE_STRUCT, GNU_STRING, 4 * WORD, .count = 2, .members = gnu,
		  .is_pinned = true },
		{ NATIVE_STRUCT, GNU_STRING "::_Alloc_hider", WORD, .count = 1, .members = gnu },
		{ NATIVE_STRUCT, LLVM_STRING, LIBCXX_STRING_SIZE, .count = 1, .members = llvm,
		  .is_pinned = true },
	};

	for (size_t i = 0; type->name && i < COUNT_OF(known); i++) {
		if (text_equal(type->name, known[i].name)) {
			*type = known[i];
			type->alignment = WORD;
			type->find_contents = contents_of_record;
			return true;
		}
	}
	return false;
}
