/* Names, with or without keys: variables, constants, inlines and their parameters. */
#include "base/text.h"
#include "dlang/compile/check/advice.h"

static struct node *find_binding(const struct checker *checker, const struct syntax *name)
{
	for (const struct binding *binding = checker->bindings; binding; binding = binding->next)
		if (name->scope == SCOPE_GLOBAL && binding->name &&
		    text_equal(binding->name, name->text))
			return binding->value;
	return NULL;
}

/* False if the name stands for nothing. */
static bool find_definition(struct checker *checker, const struct syntax *name,
			    struct definition *out)
{
	if (name->scope == SCOPE_GLOBAL) {
		const struct definition *definition = scope_find(checker->scope, name->text);

		if (definition)
			*out = *definition;
		return definition;
	}
	*out = (struct definition){
		.kind = DEFINITION_VARIABLE,
		.variable = program_find_variable(checker->program, checker->script, name->scope,
						  name->text),
	};
	return out->variable;
}

struct error *explain_untyped(struct checker *checker, const struct syntax *name)
{
	if (!map_get_name(&checker->program->untyped_names, name->text))
		return NULL;
	checker->lacks_probe = !checker->probe;
	return error_at(name->position, "D_VAR_UNDEF",
			"%s gets its type from args[] of a probe that does not exist now; "
			"declare it, or use arg0 to arg9 there",
			name->text);
}

static struct error *suggest_other_scope(struct checker *checker, const struct syntax *name,
					 const char *tag)
{
	for (enum variable_scope scope = SCOPE_GLOBAL; scope <= SCOPE_CLAUSE; scope++)
		if (program_find_variable(checker->program, checker->script, scope, name->text))
			return error_at(name->position, tag,
					"there is no variable %s%s; did you mean %s%s?",
					scope_prefix(name->scope), name->text, scope_prefix(scope),
					name->text);
	return NULL;
}

struct error *explain_undefined(struct checker *checker, const struct syntax *name, const char *tag)
{
	struct suggestions suggestions = { .misspelt = name->text };
	AUTO_BUFFER struct buffer likely = { 0 };

	checker->met_undefined = true;
	if (strchr(name->text, '`'))
		return error_at(name->position, tag, "the kernel symbol %s is out of reach",
				name->text);
	TRY(explain_untyped(checker, name));
	TRY(suggest_other_scope(checker, name, tag));
	TRY(advise_on_variable(checker, name, tag));

	if (name->scope == SCOPE_GLOBAL)
		scope_suggest(checker->scope, false, &suggestions);
	else
		MAP_EACH(entry, name->scope == SCOPE_THREAD ? &checker->program->thread_variables
							    : &checker->script->clause_variables)
			suggestions_offer(&suggestions, entry->name);
	suggestions_append(&suggestions, &likely);
	return error_at(name->position, tag, "nothing before this declares or assigns %s%s%s%s",
			scope_prefix(name->scope), name->text,
			advice_on_unknown_name(checker, name), buffer_text(&likely));
}

static struct node *node_variable(struct checker *checker, struct variable_definition *variable,
				  struct node_list keys)
{
	struct node *node = node_create(checker, NODE_VARIABLE, variable->type);

	node->variable = variable;
	node->list = keys;
	node->is_lvalue = node->is_writable = true;
	return node;
}

static bool takes_keys(const struct definition *definition)
{
	return definition->kind == DEFINITION_ARGUMENTS ||
	       (definition->kind == DEFINITION_VARIABLE && definition->variable->keys.count) ||
	       (definition->kind == DEFINITION_INLINE && definition->expansion->parameters.count);
}

CHECK_RULE(check_name)
{
	struct definition definition;
	struct node *bound = find_binding(checker, syntax);

	if (bound) {
		*out = bound;
		return NULL;
	}
	if (!find_definition(checker, syntax, &definition)) {
		TRY(check_foreign_name(checker, syntax, out));
		return *out ? NULL
			    : explain_undefined(checker, syntax,
						syntax->scope == SCOPE_GLOBAL ? "D_IDENT_UNDEF"
									      : "D_VAR_UNDEF");
	}
	if (definition.kind == DEFINITION_FUNCTION)
		return error_at(syntax->position, "D_IDENT_BADREF",
				"%s is a built-in function, not a variable; a call is written %s()",
				syntax->text, syntax->text);
	if (definition.kind == DEFINITION_ARGUMENTS)
		return error_at(syntax->position, "D_IDENT_BADREF",
				"args needs an index or a parameter's name: args[0] or args.NAME");
	if (takes_keys(&definition))
		return error_at(syntax->position, "D_IDENT_BADREF", "%s needs an index: %s[...]",
				syntax->text, syntax->text);

	if (definition.kind == DEFINITION_INLINE)
		return expand_inline(checker, syntax->text, definition.expansion, NULL, out);
	if (definition.kind == DEFINITION_CONSTANT)
		*out = node_integer(checker, definition.constant.type, definition.constant.value);
	else
		*out = node_variable(checker, definition.variable, (struct node_list){ 0 });
	return NULL;
}

static struct error *check_element(struct checker *checker, const struct definition *definition,
				   const struct syntax *syntax, struct node **out)
{
	struct variable_definition *variable = definition->variable;
	struct node_list keys;

	if (definition->kind == DEFINITION_ARGUMENTS)
		return check_probe_argument(checker, syntax->list, out);
	if (definition->kind == DEFINITION_INLINE)
		return expand_inline(checker, syntax->left->text, definition->expansion,
				     syntax->list, out);

	TRY(check_keys(checker, syntax->list, &keys));
	TRY(match_keys(checker, variable->name, &variable->keys, variable->is_declared, keys));
	*out = node_variable(checker, variable, keys);
	return NULL;
}

static struct error *refuse_local_array(const struct syntax *name)
{
	if (name->scope != SCOPE_CLAUSE)
		return NULL;
	return error_at(name->position, "D_ARR_LOCAL",
			"an associative array is global or self, not this");
}

CHECK_RULE(check_index)
{
	const struct syntax *base = syntax->left;
	struct definition definition;

	if (base->kind == SYNTAX_AGGREGATION) {
		*out = node_create(checker, NODE_AGGREGATION, &type_aggregation);
		return NULL;
	}
	if (base->kind == SYNTAX_NAME && !find_binding(checker, base) && !strchr(base->text, '`')) {
		if (!find_definition(checker, base, &definition))
			return refuse_local_array(base)
				       ?: explain_undefined(checker, base, "D_VAR_UNDEF");
		if (takes_keys(&definition))
			return check_element(checker, &definition, syntax, out);
	}
	TRY(check_expression(checker, base, out));
	if ((*out)->kind == NODE_AGGREGATION)
		return error_at(
			syntax->position, "D_AGG_MDIM",
			"an aggregation takes its keys in one pair of brackets: @name[a, b]");
	return index_value(checker, *out, syntax->list, out);
}

const struct syntax *undefined_target(struct checker *checker, const struct syntax *target)
{
	const struct syntax *name = target->kind == SYNTAX_INDEX ? target->left : target;
	struct definition definition;

	if (name->kind != SYNTAX_NAME || find_binding(checker, name) || strchr(name->text, '`'))
		return NULL;
	return !find_definition(checker, name, &definition) || definition.yields ? name : NULL;
}

struct error *define_variable(struct checker *checker, const struct syntax *target,
			      const struct type *type, struct node **out)
{
	const struct syntax *name = undefined_target(checker, target);
	struct variable_definition variable = { .name = name->text,
						.scope = name->scope,
						.type = type };
	struct node_list keys = { 0 };

	if (target != name) {
		TRY(refuse_local_array(name));
		TRY(check_keys(checker, target->list, &keys));
		variable.keys = keys_of_nodes(&checker->program->arena, keys);
	}

	/* A key can assign to the array itself. */
	if (!undefined_target(checker, target))
		return check_expression(checker, target, out);
	*out = node_variable(
		checker, program_add_variable(checker->program, checker->script, variable), keys);
	return NULL;
}
