/* Variables, typedefs and tags each have a name space of their own. */
#include "dlang/compile/scope.h"

#include "base/text.h"
#include "dlang/options.h"

void scope_deinit(struct scope *scope)
{
	map_deinit(&scope->names);
	map_deinit(&scope->typedefs);
	map_deinit(&scope->tags);
	map_deinit(&scope->spelt_types);
}

/* The version option hides newer names from scripts, though not from the library itself. */
const struct definition *scope_find(const struct scope *scope, const char *name)
{
	const struct definition *definition = map_get_name(&scope->names, name);

	if (definition || !scope->outer)
		return definition;
	definition = scope_find(scope->outer, name);
	return definition && definition->version <= scope->options->version ? definition : NULL;
}

const char *name_without_module(const char *name)
{
	return text_starts_with(name, "D`") || text_starts_with(name, "C`") ? name + 2 : name;
}

const struct type *scope_find_typedef(const struct scope *scope, const char *name)
{
	const struct type *type = map_get_name(&scope->typedefs, name_without_module(name));

	return type || !scope->outer ? type : scope_find_typedef(scope->outer, name);
}

const struct type *scope_find_tag(const struct scope *scope, const char *name)
{
	const struct type *type = map_get_name(&scope->tags, name);

	return type || !scope->outer ? type : scope_find_tag(scope->outer, name);
}

struct definition *scope_define(struct scope *scope, struct arena *arena, const char *name,
				struct definition definition)
{
	struct definition *copy = arena_copy(arena, &definition, sizeof definition);

	map_put_name(&scope->names, name, copy);
	return copy;
}

void scope_define_constant(struct scope *scope, struct arena *arena, const char *name,
			   const struct type *type, uint64_t value)
{
	scope_define(
		scope, arena, name,
		(struct definition){ .kind = DEFINITION_CONSTANT, .constant = { type, value } });
}

void scope_suggest(const struct scope *scope, bool functions, struct suggestions *suggestions)
{
	for (; scope; scope = scope->outer) {
		MAP_EACH(entry, &scope->names) {
			const struct definition *definition = entry->value;

			if ((definition->kind == DEFINITION_FUNCTION) == functions &&
			    !text_starts_with(entry->name, "__"))
				suggestions_offer(suggestions, entry->name);
		}
	}
}

void scope_suggest_typedefs(const struct scope *scope, struct suggestions *suggestions)
{
	for (; scope; scope = scope->outer)
		MAP_EACH(entry, &scope->typedefs)
			if (!((const struct type *)entry->value)->is_foreign_name)
				suggestions_offer(suggestions, entry->name);
}

const char *scope_prefix(enum variable_scope scope)
{
	return scope == SCOPE_THREAD ? "self->" : scope == SCOPE_CLAUSE ? "this->" : "";
}
