/*
 * Declarations of variables, typedefs and inlines.
 *
 * What only C has (functions, external and static objects) is read and forgotten, so that whole
 * headers can be included for their types.
 */
#include <string.h>

#include "dlang/compile/parse/parser.h"

struct error *declaration_refuse_module(struct position position, const char *name)
{
	if (strchr(name, '`'))
		return error_at(position, "D_DECL_SCOPE",
				"a declared name cannot have a backquote");
	return NULL;
}

static struct error *already_defined(struct position position, const char *name)
{
	return error_at(position, "D_DECL_IDRED", "%s is already defined", name);
}

/* Scripts for other systems define constants that are built in here, and headers anything. */
struct error *declaration_claim_name(struct parser *parser, struct position position,
				     const char *name)
{
	const struct definition *taken = scope_find(parser->scope, name);

	if (!taken)
		return NULL;
	if (map_get_name(&parser->scope->names, name))
		return already_defined(position, name);
	if (taken->yields || taken->kind == DEFINITION_CONSTANT || parser_in_header(parser))
		return NULL;
	return error_at(position, "D_DECL_IDRED", "%s is built into D; choose another name", name);
}

static struct error *declare_typedef(struct parser *parser, const struct declarator *declarator)
{
	const struct type *previous = map_get_name(&parser->scope->typedefs, declarator->name);
	struct type *type = type_copy(parser->arena, declarator->type);

	if (previous && !(parser_in_header(parser) && type_equal(previous, type)))
		return already_defined(declarator->position, declarator->name);
	if (type->kind == TYPE_ASSOCIATIVE)
		return error_at(declarator->position, "D_DECL_DYNOBJ",
				"only a variable can be an associative array");
	type->name = declarator->name;
	type->is_untagged = false;
	if (declarator->request.alignment)
		type->alignment = declarator->request.alignment;
	map_put_name(&parser->scope->typedefs, type->name, type);
	return NULL;
}

static struct error *check_variable_type(struct parser *parser, const struct declarator *declarator,
					 const struct variable_definition *variable)
{
	const struct type *type = variable->type;

	if (variable->keys.count && variable->scope == SCOPE_CLAUSE)
		return error_at(declarator->position, "D_DECL_LOCASSC",
				"an associative array is global or self, not this");
	if (type->kind == TYPE_VOID)
		return error_at(declarator->position, "D_DECL_VOIDOBJ",
				"a variable cannot be void");
	if (type->kind == TYPE_ARRAY && type->length == 0)
		return error_at(declarator->position, "D_DECL_ARRNULL",
				"an array needs a length, or the types of its keys");
	if (!type_is_complete(type))
		return error_at(declarator->position, "D_DECL_INCOMPLETE",
				"the size of %s is not known here; define it first",
				type_name(parser->arena, type));
	return NULL;
}

static bool same_declaration(const struct variable_definition *a,
			     const struct variable_definition *b)
{
	if (!type_equal(a->type, b->type) || a->keys.count != b->keys.count)
		return false;
	for (size_t i = 0; i < a->keys.count; i++)
		if (!type_equal(a->keys.types[i], b->keys.types[i]))
			return false;
	return true;
}

static struct error *declare_variable(struct parser *parser, enum token_kind storage_class,
				      const struct declarator *declarator)
{
	struct variable_definition variable = {
		.name = declarator->name,
		.scope = storage_class == TOKEN_SELF   ? SCOPE_THREAD
			 : storage_class == TOKEN_THIS ? SCOPE_CLAUSE
						       : SCOPE_GLOBAL,
		.type = declarator->type,
		.is_declared = true,
	};
	const struct variable_definition *previous = program_find_variable(
		parser->program, parser->script, variable.scope, variable.name);

	if (variable.type->kind == TYPE_ASSOCIATIVE) {
		variable.keys = keys_of_parameters(parser->arena, variable.type->parameters);
		variable.type = variable.type->target;
	}
	TRY(check_variable_type(parser, declarator, &variable));
	if (previous && !same_declaration(previous, &variable))
		return error_at(declarator->position, "D_DECL_IDRED",
				"%s is already declared with another type", variable.name);
	if (previous)
		return NULL;
	if (variable.scope == SCOPE_GLOBAL)
		TRY(declaration_claim_name(parser, declarator->position, variable.name));
	program_add_variable(parser->program, parser->script, variable);
	return NULL;
}

/* inline: "inline" specifiers declarator "=" assignment, read up to the "=" */
static struct error *declare_inline(struct parser *parser, const struct declarator *declarator)
{
	struct inline_definition *expansion = ARENA_NEW(parser->arena, struct inline_definition);
	struct syntax *body = NULL;
	struct definition definition;

	TRY(parser_expect(parser, TOKEN_ASSIGN));
	TRY(parse_assignment(parser, &body));
	TRY(declaration_claim_name(parser, declarator->position, declarator->name));

	*expansion = (struct inline_definition){ .type = declarator->type,
						 .body = body,
						 .scope = parser->scope };
	if (declarator->type->kind == TYPE_ASSOCIATIVE) {
		expansion->type = declarator->type->target;
		expansion->parameters = declarator->type->parameters;
	}
	TRY(check_inline(parser_environment(parser), expansion, &definition));
	scope_define(parser->scope, parser->arena, declarator->name, definition);
	return NULL;
}

static struct error *skip_initializer(struct parser *parser)
{
	if (parser_accept(parser, TOKEN_ASSIGN))
		while (!parser_sees(parser, TOKEN_COMMA) && !parser_sees(parser, TOKEN_SEMICOLON))
			TRY(parser_skip_balanced(parser));
	return NULL;
}

static struct error *declare(struct parser *parser, const struct specifiers *specifiers,
			     const struct declarator *declarator)
{
	enum token_kind class = specifiers->storage_class;

	if (class == TOKEN_TYPEDEF)
		return declare_typedef(parser, declarator);
	if (class == TOKEN_EXTERN || declarator->type->kind == TYPE_FUNCTION)
		return NULL;
	if (specifiers->is_inline)
		return declare_inline(parser, declarator);
	if (parser_in_header(parser) &&
	    (class == TOKEN_STATIC || parser_sees(parser, TOKEN_ASSIGN)))
		return skip_initializer(parser);
	if (class == TOKEN_AUTO || class == TOKEN_REGISTER || class == TOKEN_STATIC)
		return error_at(specifiers->position, "D_DECL_BADCLASS",
				"D has no %s variables: they are global, self or this",
				token_spelling(class));
	if (parser_sees(parser, TOKEN_ASSIGN))
		return parser_unexpected(parser, "\";\": a variable gets its first value in BEGIN");
	return declare_variable(parser, class, declarator);
}

/*
 * declaration: specifiers [declarator ("," declarator)*] ";" | a function of C | static-assertion
 */
struct error *parse_declaration(struct parser *parser)
{
	struct specifiers specifiers;
	struct declarator declarator;

	if (parser_accept(parser, TOKEN_STATIC_ASSERT) || parser_accept(parser, TOKEN_ASM))
		return parser_skip_balanced(parser);
	TRY(parse_specifiers(parser, &specifiers));
	if (parser_accept(parser, TOKEN_SEMICOLON))
		return specifiers.type->body || parser_in_header(parser)
			       ? NULL
			       : error_at(specifiers.position, "D_DECL_USELESS",
					  "this declares nothing");
	do {
		TRY(parse_declarator(parser, &specifiers, &declarator));
		if (!declarator.name)
			return parser_unexpected(parser, "a name to declare");
		if (declarator.type->kind == TYPE_FUNCTION && parser_sees(parser, TOKEN_OPEN_BRACE))
			return parser_in_header(parser)
				       ? parser_skip_balanced(parser)
				       : parser_unexpected(parser,
							   "\";\": D has inlines, not functions");
		TRY(declare(parser, &specifiers, &declarator));
	} while (parser_accept(parser, TOKEN_COMMA));
	return parser_expect(parser, TOKEN_SEMICOLON);
}
