/*
 * Which symbols mean the same function of the source.
 *
 * Several names at one address are either aliases, as malloc and __libc_malloc are, or different
 * functions with equal code, which the linker has folded into one. The file does not say which, so
 * we go by the ways in which libraries name their aliases. Taking an alias for a folded function
 * costs only a notice that is true all the same.
 */
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/object_private.h"

/* tc_malloc and open64 are variants of malloc and open. */
static bool is_variant_of(const char *name, const char *plain)
{
	size_t length = strlen(name), plain_length = strlen(plain);

	if (length <= plain_length)
		return false;
	return (text_ends_with(name, plain) && name[length - plain_length - 1] == '_') ||
	       (text_starts_with(name, plain) && text_equal(name + plain_length, "64"));
}

/* The weak symbols of C++ are its templates and inline functions, which are often folded. */
static bool is_made_as_alias(const struct symbol *symbol)
{
	return !symbol_is_mangled(symbol->name) &&
	       (symbol->is_weak || symbol->is_obsolete || text_starts_with(symbol->name, "__") ||
		text_starts_with(symbol->name, "_IO_"));
}

bool symbols_are_aliases(const struct symbol *a, const struct symbol *b)
{
	return a == b || is_made_as_alias(a) || is_made_as_alias(b) ||
	       is_variant_of(a->stem, b->stem) || is_variant_of(b->stem, a->stem) ||
	       demangle_equal(a->stem, b->stem);
}

const struct symbol *object_next_at_address(struct object *object, const struct symbol *symbol)
{
	size_t count;
	const struct symbol *first = object_symbols(object, &count);

	/* One from before a debug file was adopted is not in the present table. */
	if (symbol < first || symbol + 1 >= first + count)
		return NULL;
	return symbol[1].preferred == symbol->preferred ? symbol + 1 : NULL;
}

const struct symbol *object_public_alias(struct object *object, const struct symbol *symbol)
{
	const struct symbol *alias = symbol->preferred;

	while (alias && alias != symbol && !symbols_are_aliases(alias, symbol))
		alias = object_next_at_address(object, alias);
	return alias ? alias : symbol;
}

const struct symbol *object_origin(struct object *object, const struct symbol *symbol)
{
	const struct symbol *origin =
		symbol->derivation ? object_symbol_named(object, symbol->stem, NULL) : NULL;

	return origin && origin->kind == SYMBOL_FUNCTION ? origin : symbol;
}

struct gathering {
	struct object *object;
	struct map addresses;
	struct symbol_list *bodies;
};

static void add_body(struct gathering *gathering, const struct symbol *body)
{
	if (body->kind != SYMBOL_FUNCTION || map_get(&gathering->addresses, body->address))
		return;
	map_put(&gathering->addresses, body->address, gathering);
	vector_push(gathering->bodies, body);
}

/* Static functions of one name go together, since a clone does not say whose it is. */
static void add_bodies_of_stem(struct gathering *gathering, const char *stem)
{
	for (const struct symbol *body = NULL;
	     (body = object_symbol_named(gathering->object, stem, body));)
		add_body(gathering, body);
	for (const struct symbol *body = map_get_name(&gathering->object->symbols.derived, stem);
	     body; body = body->next_derived)
		add_body(gathering, body);
}

static void add_destructor_variants(struct gathering *gathering, const char *stem)
{
	const char *variant = suffix_destructor_variant(stem);

	for (int number = 0; variant && number <= 2; number++) {
		AUTO_FREE char *other = xasprintf("%.*s%dEv", (int)(variant - stem), stem, number);

		add_bodies_of_stem(gathering, other);
	}
}

void object_bodies(struct object *object, const struct symbol *symbol, struct symbol_list *out)
{
	const struct symbol *origin = object_origin(object, symbol);
	struct gathering gathering = { .object = object, .bodies = out };

	add_body(&gathering, origin);
	for (const struct symbol *alias = origin->preferred; alias;
	     alias = object_next_at_address(object, alias))
		if (map_get_name(&object->symbols.derived, alias->stem) &&
		    symbols_are_aliases(alias, origin))
			add_bodies_of_stem(&gathering, alias->stem);
	add_destructor_variants(&gathering, origin->stem);
	map_deinit(&gathering.addresses);
}
