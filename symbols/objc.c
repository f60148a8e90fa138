/*
 * A method's symbol is _i_ (or _c_ for a class method), class, _, category, _, selector, with _ for
 * each colon as well:
 *
 *	-[My_View drawRect:with_x:]	_i_My_View__drawRect_with_x_
 *	-[My_View(Printing) print]	_i_My_View_Printing_print
 *
 * That cannot be taken apart with certainty. So the selector comes from the method lists in the
 * file's data, where it lies next to the method's address, and the class from its own symbol.
 */
#include "symbols/objc.h"

#include "base/map.h"
#include "base/text.h"
#include "base/vector.h"
#include "symbols/object.h"

enum { WORD = sizeof(uint64_t), PREFIX_LENGTH = sizeof "_i_" - 1 };

/* Before a class's name in its symbol: for GCC's runtime, and for GNUstep's. */
static const char *const class_prefixes[] = { "__objc_class_name_", "._OBJC_CLASS_" };

static bool is_method(const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_FUNCTION && !strchr(symbol->name, '.') &&
	       (text_starts_with(symbol->name, "_i_") || text_starts_with(symbol->name, "_c_"));
}

static uint64_t pointer_at(struct object *object, uint64_t address)
{
	uint64_t pointer = 0;

	return object_pointer_at(object, address, &pointer) ? pointer : 0;
}

/* The string at the address, if the symbol ends with it as a selector; otherwise NULL. */
static const char *selector_at(const struct object *object, uint64_t address, const char *symbol)
{
	size_t size = 0;
	const char *selector = (const char *)object_bytes(object, address, &size);
	size_t length = selector ? strnlen(selector, size) : 0;

	if (length == 0 || length == size || length + PREFIX_LENGTH + 3 > strlen(symbol))
		return NULL;

	const char *tail = symbol + strlen(symbol) - length;
	for (size_t i = 0; i < length; i++)
		if (tail[i] != (selector[i] == ':' ? '_' : selector[i]))
			return NULL;
	return tail[-1] == '_' ? selector : NULL;
}

/* An entry is { name, types, address } for GCC's runtime, { address, &name, ... } for GNUstep. */
static void read_method_lists(struct object *object, struct map *selectors)
{
	struct range data = { 0 };

	if (!object_section(object, ".data", &data) || !object_view(object, data))
		return;
	for (uint64_t at = align_up(data.start, WORD); at < data.end; at += WORD) {
		uint64_t address = pointer_at(object, at);
		const struct symbol *symbol = address ? object_symbol_at(object, address) : NULL;
		if (!symbol || symbol->address != address || !is_method(symbol))
			continue;

		uint64_t gcc_name = pointer_at(object, at - WORD - WORD);
		uint64_t gnustep_name = pointer_at(object, pointer_at(object, at + WORD));
		const char *selector = selector_at(object, gcc_name, symbol->name);
		if (selector || (selector = selector_at(object, gnustep_name, symbol->name)))
			map_put(selectors, address, (void *)selector);
	}
}

/* For a method that is in no list that can be read: takes names to have no underscores. */
static const char *guess_selector(struct arena *arena, const char *names)
{
	const char *category = strchr(names + 1, '_');
	const char *start = category ? strchr(category + 1, '_') : NULL;
	if (!start || !start[1])
		return NULL;

	char *selector = arena_strdup(arena, start + 1);
	if (text_ends_with(selector, "_"))
		for (char *at = selector + strspn(selector, "_"); (at = strchr(at, '_'));)
			*at = ':';
	return selector;
}

static bool defines_class(struct object *object, const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(class_prefixes); i++) {
		AUTO_FREE char *symbol = xasprintf("%s%.*s", class_prefixes[i], (int)length, name);

		if (object_symbol_named(object, symbol, NULL))
			return true;
	}
	return false;
}

/* Of CLASS_CATEGORY. A category may extend a class of another file, which has no symbol here. */
static size_t class_name_length(struct object *object, const char *both)
{
	size_t last = strlen(both) - 1;

	for (size_t length = last; length > 0; length--)
		if (both[length] == '_' && (length == last || defines_class(object, both, length)))
			return length;
	return 1 + strcspn(both + 1, "_");
}

static struct objc_method describe(struct object *object, struct arena *arena,
				   const struct symbol *symbol, const char *selector)
{
	const char *names = symbol->name + PREFIX_LENGTH;
	AUTO_FREE char *both = xstrndup(names, strlen(names) - strlen(selector) - 1);
	size_t length = class_name_length(object, both);
	const char *class_name = arena_strndup(arena, both, length);
	const char *category = both + length + (both[length] != '\0');

	return (struct objc_method){
		.class_name = class_name,
		.owner = *category ? arena_printf(arena, "%s(%s)", class_name, category)
				   : class_name,
		.name = arena_printf(arena, "%c%s", symbol->name[1] == 'c' ? '+' : '-', selector),
		.symbol = symbol,
	};
}

const struct objc_method *objc_methods(struct object *object, struct arena *arena, size_t *count)
{
	AUTO_VECTOR VECTOR(struct objc_method) methods = { 0 };
	struct map selectors = { 0 }; /* by the method's address */
	bool lists_read = false;
	size_t symbol_count = 0;
	const struct symbol *symbols = object_symbols(object, &symbol_count);

	for (size_t i = 0; i < symbol_count; i++) {
		if (!is_method(&symbols[i]) || !symbols[i].name[PREFIX_LENGTH])
			continue;
		if (!lists_read)
			read_method_lists(object, &selectors);
		lists_read = true;

		const char *selector = map_get(&selectors, symbols[i].address);
		if (!selector || object_symbol_at(object, symbols[i].address) != &symbols[i])
			selector = guess_selector(arena, symbols[i].name + PREFIX_LENGTH);
		if (selector)
			vector_push(&methods, describe(object, arena, &symbols[i], selector));
	}
	map_deinit(&selectors);
	*count = methods.count;
	return arena_copy(arena, methods.items, methods.count * sizeof *methods.items);
}
