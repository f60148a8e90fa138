/*
 * Declarators: the stars, brackets and parentheses around a name.
 *
 * They are read from the name outwards but apply to the type from the outside in, so each
 * derivation is put at the head of a list, and the list is applied when the declarator has ended.
 */
#include "dlang/compile/limits.h"
#include "dlang/compile/parse/parser.h"
#include "dlang/options.h"

struct declarator_step {
	enum type_kind kind;
	struct position position;
	uint64_t length;
	struct parameter_list parameters;
	struct declarator_step *next;
};

static struct declarator_step *derive(struct parser *parser, enum type_kind kind,
				      struct declarator_step **list)
{
	struct declarator_step derivation = { kind, parser->token.position, .next = *list };

	return *list = arena_copy(parser->arena, &derivation, sizeof derivation);
}

static struct error *refuse_storage_class(const struct specifiers *specifiers)
{
	if (specifiers->storage_class == TOKEN_END || specifiers->storage_class == TOKEN_REGISTER)
		return NULL;
	return error_at(specifiers->position, "D_DECL_PARMCLASS", "\"%s\" has no meaning here",
			token_spelling(specifiers->storage_class));
}

/* parameter: specifiers declarator */
struct error *parse_parameter(struct parser *parser, struct declarator *out)
{
	struct specifiers specifiers;

	TRY(parse_specifiers(parser, &specifiers));
	TRY(refuse_storage_class(&specifiers));
	TRY(parse_declarator(parser, &specifiers, out));
	if (out->type->kind == TYPE_ASSOCIATIVE)
		return error_at(out->position, "D_DECL_PROTO_TYPE",
				"only a variable can be an associative array");
	return NULL;
}

/* type-name: a parameter without a name */
struct error *parse_type_name(struct parser *parser, const struct type **out)
{
	struct declarator declarator;

	TRY(parse_parameter(parser, &declarator));
	if (declarator.name)
		return error_at(declarator.position, "D_SYNTAX",
				"syntax error near \"%s\": expected the end of the type",
				declarator.name);
	*out = declarator.type;
	return NULL;
}

static struct error *check_key_type(const struct declarator *key, size_t index)
{
	if (!type_is_complete(key->type))
		return error_at(key->position, "D_DECL_PROTO_TYPE", "a key needs a complete type");
	if (index == KEY_COUNT_LIMIT)
		return error_at(key->position, "D_PROTO_LEN", "the limit is %d keys",
				KEY_COUNT_LIMIT);
	return NULL;
}

static struct error *check_void_parameter(const struct declarator *parameter, bool is_alone)
{
	if (parameter->name)
		return error_at(parameter->position, "D_DECL_PROTO_NAME",
				"a void parameter cannot have a name");
	if (!is_alone)
		return error_at(parameter->position, "D_DECL_PROTO_VOID",
				"void must be the only parameter");
	return NULL;
}

/* parameters: parameter ("," parameter)* ["," "..."] | "..." */
struct error *parse_parameters(struct parser *parser, enum token_kind closer,
			       struct parameter_list *out)
{
	AUTO_VECTOR VECTOR(struct parameter) list = { 0 };
	bool are_keys = closer == TOKEN_CLOSE_BRACKET;

	for (bool more = !parser_sees(parser, closer); more;
	     more = parser_accept(parser, TOKEN_COMMA)) {
		struct declarator parameter;

		if (are_keys && parser_sees(parser, TOKEN_ELLIPSIS))
			return error_at(parser->token.position, "D_DECL_PROTO_VARARGS",
					"an associative array has a fixed number of keys");
		if (parser_accept(parser, TOKEN_ELLIPSIS))
			break;
		TRY(parse_parameter(parser, &parameter));
		if (are_keys)
			TRY(check_key_type(&parameter, list.count));
		if (parameter.type->kind == TYPE_VOID)
			TRY(check_void_parameter(&parameter,
						 !list.count && parser_sees(parser, closer)));
		else
			vector_push(&list, { parameter.name, parameter.type });
	}
	*out = (struct parameter_list){ .count = list.count };
	if (list.count)
		out->items = arena_copy(parser->arena, list.items, list.count * sizeof *list.items);
	return parser_expect(parser, closer);
}

/* length: [constant] "]" */
static struct error *parse_length(struct parser *parser, struct declarator_step *array)
{
	struct constant length;

	if (parser_accept(parser, TOKEN_CLOSE_BRACKET))
		return NULL;
	TRY(parse_constant(parser, &length));
	if (!length.type || (length.value < 0 && type_is_signed(length.type)) ||
	    (length.value == 0 && !parser->is_in_record && !parser_in_header(parser)))
		return error_at(
			length.position, "D_DECL_ARRSUB",
			"an array takes a positive constant length, or the types of its keys");
	array->length = length.value;
	return parser_expect(parser, TOKEN_CLOSE_BRACKET);
}

/* array: "[" (length | parameters "]") */
static struct error *parse_array(struct parser *parser, struct declarator_step **list)
{
	struct declarator_step *array = derive(parser, TYPE_ARRAY, list);

	parser_take(parser);
	if (!token_starts_specifiers(parser, parser_peek(parser)) &&
	    !parser_sees(parser, TOKEN_ELLIPSIS))
		return parse_length(parser, array);
	array->kind = TYPE_ASSOCIATIVE;
	return parse_parameters(parser, TOKEN_CLOSE_BRACKET, &array->parameters);
}

/* function: "(" parameters ")", of which the "(" has been taken */
static struct error *parse_function(struct parser *parser, struct declarator_step **list)
{
	struct declarator_step *function = derive(parser, TYPE_FUNCTION, list);

	if (!parser_in_header(parser))
		return parse_parameters(parser, TOKEN_CLOSE_PARENTHESIS, &function->parameters);

	/* D calls no function of C, whose parameters can be of kinds that it lacks. */
	while (!parser_accept(parser, TOKEN_CLOSE_PARENTHESIS))
		TRY(parser_skip_balanced(parser));
	return NULL;
}

static bool sees_name(struct parser *parser)
{
	const struct token *token = parser_peek(parser);

	if (token->kind == TOKEN_IDENTIFIER || token->kind == TOKEN_PROBE ||
	    token->kind == TOKEN_PROVIDER)
		return true;
	return token_is_word(token) && token->kind < TOKEN_FIRST_C_KEYWORD &&
	       (parser->is_in_record || parser_in_header(parser));
}

static bool sees_parameters(struct parser *parser)
{
	return parser_sees(parser, TOKEN_CLOSE_PARENTHESIS) ||
	       parser_sees(parser, TOKEN_ELLIPSIS) ||
	       (token_starts_specifiers(parser, parser_peek(parser)) &&
		!parser_sees(parser, TOKEN_ATTRIBUTE));
}

static struct error *parse_derivations(struct parser *parser, struct declarator *declarator,
				       struct declarator_step **list);

/* core: NAME | "(" derivations ")" | function | nothing */
static struct error *parse_core(struct parser *parser, struct declarator *declarator,
				struct declarator_step **list)
{
	if (sees_name(parser)) {
		declarator->position = parser->token.position;
		declarator->name = parser_take(parser).text;
		return declaration_refuse_module(declarator->position, declarator->name);
	}
	if (!parser_accept(parser, TOKEN_OPEN_PARENTHESIS))
		return NULL;
	if (sees_parameters(parser))
		return parse_function(parser, list);
	TRY(NESTED(parser, parse_derivations(parser, declarator, list)));
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/* derivations: attributes ("*" | QUALIFIER) derivations | attributes core (array | function)* */
static struct error *parse_derivations(struct parser *parser, struct declarator *declarator,
				       struct declarator_step **list)
{
	do
		TRY(parse_attributes(parser, &declarator->request));
	while (parser_accept(parser, TOKEN_QUALIFIER));

	if (parser_accept(parser, TOKEN_STAR)) {
		TRY(NESTED(parser, parse_derivations(parser, declarator, list)));
		derive(parser, TYPE_POINTER, list);
		return NULL;
	}
	TRY(parse_core(parser, declarator, list));
	for (;;) {
		if (parser_sees(parser, TOKEN_OPEN_BRACKET))
			TRY(parse_array(parser, list));
		else if (parser_accept(parser, TOKEN_OPEN_PARENTHESIS))
			TRY(parse_function(parser, list));
		else
			return NULL;
	}
}

static struct error *apply_array(struct parser *parser, const struct declarator_step *array,
				 const struct type **type)
{
	const struct type *element =
		type_in_memory(parser->arena, *type, parser->program->setting.options->strsize);

	if (!type_is_complete(element))
		return error_at(array->position,
				element->kind == TYPE_VOID ? "D_DECL_VOIDOBJ" : "D_DECL_INCOMPLETE",
				"an array cannot hold %s, whose size is unknown",
				type_name(parser->arena, element));
	if (element->kind == TYPE_ARRAY && element->length == 0 && !parser_in_header(parser))
		return error_at(array->position, "D_DECL_ARRNULL",
				"only the first length of an array can be left out");
	if (array->length > TYPE_SIZE_LIMIT / GREATER(type_size(element), 1))
		return error_at(array->position, "D_DECL_ARRBIG",
				"this array is over the limit of %d MiB", TYPE_SIZE_LIMIT >> 20);
	*type = type_array_of(parser->arena, element, array->length);
	return NULL;
}

static struct error *apply(struct parser *parser, const struct declarator_step *derivation,
			   const struct type **type)
{
	if (type_depth(*type) >= NESTING_LIMIT)
		return error_too_deep(derivation->position);
	if ((*type)->kind == TYPE_ASSOCIATIVE)
		return error_at(derivation->position, "D_DECL_DYNOBJ",
				"an associative array cannot be part of another type; "
				"give it several keys instead, as in a[int, string]");
	if (derivation->kind == TYPE_ARRAY)
		return apply_array(parser, derivation, type);
	if (derivation->kind == TYPE_POINTER) {
		*type = type_pointer_to(parser->arena, *type);
		return NULL;
	}

	struct type *derived = type_derive(parser->arena, derivation->kind, *type);

	derived->parameters = derivation->parameters;
	*type = derived;
	return NULL;
}

static const struct type *apply_attributes(struct arena *arena, const struct type *type,
					   struct layout_request request)
{
	if (request.mode_size && type->kind == TYPE_INTEGER)
		type = request.mode_size > sizeof(long)
			       ? &type_int128
			       : type_integer(request.mode_size, type->is_signed);
	if (!request.vector_size || type->target || type->size == 0)
		return type;

	struct type *vector =
		type_copy(arena, type_array_of(arena, type, request.vector_size / type->size));

	vector->alignment = LESSER(request.vector_size, _Alignof(max_align_t));
	return vector;
}

/* declarator: derivations attributes */
struct error *parse_declarator(struct parser *parser, const struct specifiers *specifiers,
			       struct declarator *out)
{
	struct declarator_step *list = NULL;

	*out = (struct declarator){ .position = specifiers->position,
				    .request = specifiers->request };
	TRY(NESTED(parser, parse_derivations(parser, out, &list)));
	TRY(NESTED(parser, parse_attributes(parser, &out->request)));
	if (specifiers->is_implicit && out->name && parser_sees(parser, TOKEN_IDENTIFIER))
		return specifier_unknown_type(parser, out->position, out->name);

	out->type = apply_attributes(parser->arena, specifiers->type, out->request);
	for (; list; list = list->next)
		TRY(apply(parser, list, &out->type));
	return NULL;
}
