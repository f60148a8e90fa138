/* struct, union and enum. */
#include <inttypes.h>

#include "dlang/compile/limits.h"
#include "dlang/compile/parse/parser.h"
#include "dlang/options.h"

#define AUTO_MAP __attribute__((cleanup(map_deinit)))

/* width: ":" constant attributes */
static struct error *parse_width(struct parser *parser, struct declared_member *declared)
{
	struct member *member = &declared->member;
	struct constant width;

	TRY(parse_constant(parser, &width));
	if (!width.type || width.value < 0 || (width.value == 0 && member->name))
		return error_at(width.position, "D_DECL_BFCONST",
				"the width of a bit-field is a positive constant");
	if (!type_is_integer(member->type))
		return error_at(width.position, "D_DECL_BFTYPE",
				"a bit-field is an integer, not %s",
				type_name(parser->arena, member->type));
	if ((uint64_t)width.value > 8 * type_size(member->type))
		return error_at(width.position, "D_DECL_BFSIZE", "%s has only %" PRIu64 " bits",
				type_name(parser->arena, member->type),
				8 * type_size(member->type));
	declared->is_bit_field = true;
	member->bit_width = width.value;
	return parse_attributes(parser, &declared->request);
}

static struct error *check_member(struct parser *parser, const struct declarator *declarator,
				  struct map *names)
{
	if (declarator->type->kind == TYPE_VOID)
		return error_at(declarator->position, "D_DECL_VOIDOBJ", "a member cannot be void");
	if (!type_is_complete(declarator->type))
		return error_at(
			declarator->position, "D_DECL_INCOMPLETE",
			"the size of %s is not known here; define it first, or use a pointer",
			type_name(parser->arena, declarator->type));
	if (type_depth(declarator->type) >= NESTING_LIMIT)
		return error_too_deep(declarator->position);
	if (!declarator->name)
		return NULL;
	if (map_get_name(names, declarator->name))
		return error_at(declarator->position, "D_UNKNOWN", "there is already a member %s",
				declarator->name);
	map_put_name(names, declarator->name, names);
	return NULL;
}

/* A struct or union with neither tag nor name lends its members to the one around it. */
static bool is_anonymous_record(const struct type *type)
{
	return type_is_record(type) && type->is_untagged;
}

/* member: declarator [width] */
static struct error *parse_member(struct parser *parser, const struct specifiers *specifiers,
				  struct map *names, struct declared_member_list *members)
{
	uint64_t strsize = parser->program->setting.options->strsize;
	struct declarator declarator;

	TRY(parse_declarator(parser, specifiers, &declarator));
	TRY(check_member(parser, &declarator, names));

	struct declared_member declared = {
		.member.name = declarator.name,
		.member.type = type_in_memory(parser->arena, declarator.type, strsize),
		.request = declarator.request,
	};

	if (parser_accept(parser, TOKEN_COLON))
		TRY(parse_width(parser, &declared));
	else if (!declarator.name && !is_anonymous_record(declarator.type))
		return declarator.type->body ? NULL
					     : parser_unexpected(parser, "the member's name");
	vector_push(members, declared);
	return NULL;
}

/* member-line: specifiers member ("," member)* ";" | static-assertion | ";" */
static struct error *parse_member_line(struct parser *parser, struct map *names,
				       struct declared_member_list *members)
{
	struct specifiers specifiers;

	if (parser_accept(parser, TOKEN_SEMICOLON))
		return NULL;
	if (parser_accept(parser, TOKEN_STATIC_ASSERT))
		return parser_skip_balanced(parser);
	TRY(parse_specifiers(parser, &specifiers));
	if (specifiers.storage_class != TOKEN_END)
		return error_at(specifiers.position, "D_SYNTAX", "a member cannot be \"%s\"",
				token_spelling(specifiers.storage_class));
	do
		TRY(parse_member(parser, &specifiers, names, members));
	while (parser_accept(parser, TOKEN_COMMA));
	return parser_expect(parser, TOKEN_SEMICOLON);
}

/* record-body: member-line+ "}" attributes */
static struct error *parse_record_body(struct parser *parser, const struct type *record,
				       struct layout_request request)
{
	AUTO_VECTOR struct declared_member_list members = { 0 };
	AUTO_MAP struct map names = { 0 };
	struct position position = parser_peek(parser)->position;
	bool was_in_record = parser->is_in_record;

	if (parser_sees(parser, TOKEN_CLOSE_BRACE) && !parser_in_header(parser))
		return parser_unexpected(parser, "a member");
	parser->is_in_record = true;
	while (!parser_accept(parser, TOKEN_CLOSE_BRACE))
		TRY(parse_member_line(parser, &names, &members));
	parser->is_in_record = was_in_record;

	uint32_t pack = parser->pack;

	TRY(parse_attributes(parser, &request));
	if (record->body->is_complete)
		return error_at(position, "D_DECL_TYPERED", "%s is defined inside itself",
				record->name);
	layout_record(parser->arena, record, &members, request, pack);
	if (type_size(record) > TYPE_SIZE_LIMIT)
		return error_at(position, "D_DECL_ARRBIG", "%s is over the limit of %d MiB",
				record->name, TYPE_SIZE_LIMIT >> 20);
	return NULL;
}

static bool fits(int64_t value, const struct type *type)
{
	return type_narrow(type, value) == (uint64_t)value;
}

/* An unsigned value from 2^63 on, which only looks negative. */
static bool is_huge(const struct constant *constant)
{
	return constant->value < 0 && !type_is_signed(constant->type);
}

/* enumerator: IDENTIFIER attributes ["=" constant]. *out comes with the value that is due. */
static struct error *parse_enumerator(struct parser *parser, struct map *names,
				      struct enumerator *out, bool *has_huge)
{
	struct constant given = { parser_peek(parser)->position,
				  *has_huge ? &type_unsigned_long : &type_long, out->value };
	struct layout_request ignored = { 0 };

	if (!parser_sees(parser, TOKEN_IDENTIFIER))
		return parser_unexpected(parser, "the name of an enumerator");
	out->name = parser_take(parser).text;
	if (map_get_name(names, out->name))
		return error_at(given.position, "D_UNKNOWN", "this enum already has %s", out->name);
	map_put_name(names, out->name, names);
	TRY(declaration_refuse_module(given.position, out->name));
	TRY(declaration_claim_name(parser, given.position, out->name));

	TRY(parse_attributes(parser, &ignored));
	if (parser_accept(parser, TOKEN_ASSIGN))
		TRY(parse_constant(parser, &given));
	if (!given.type)
		return error_at(given.position, "D_DECL_ENCONST",
				"the value of %s must be an integer constant", out->name);

	bool is_int = fits(given.value, &type_int) && !is_huge(&given);

	if (!is_int && !parser_in_header(parser))
		return error_at(given.position, "D_DECL_ENOFLOW",
				"the value of %s does not fit an int", out->name);

	out->value = given.value;
	*has_huge |= is_huge(&given);
	scope_define_constant(parser->scope, parser->arena, out->name,
			      is_int ? &type_int : given.type, given.value);
	return NULL;
}

static bool holds_all(const struct type_body *body, const struct type *type)
{
	for (size_t i = 0; i < body->count; i++)
		if (!fits(body->enumerators[i].value, type))
			return false;
	return true;
}

/* An enum is an int unless it is packed or, in a header, has values that are not. */
static void choose_enum_size(struct type_body *body, bool is_packed, bool has_huge)
{
	for (body->size = has_huge ? sizeof(long) : is_packed ? 1 : sizeof(int);; body->size *= 2) {
		body->alignment = body->size;
		body->is_signed = !has_huge && holds_all(body, type_integer(body->size, true));
		if (body->is_signed || holds_all(body, type_integer(body->size, false)))
			return;
	}
}

/* enum-body: enumerator ("," enumerator)* [","] "}" attributes */
static struct error *parse_enum_body(struct parser *parser, struct type_body *body,
				     struct layout_request request)
{
	AUTO_VECTOR VECTOR(struct enumerator) list = { 0 };
	AUTO_MAP struct map names = { 0 };
	struct enumerator enumerator = { 0 };
	bool has_huge = false;

	do {
		TRY(parse_enumerator(parser, &names, &enumerator, &has_huge));
		vector_push(&list, enumerator);
		enumerator.value = (int64_t)((uint64_t)enumerator.value + 1);
	} while (parser_accept(parser, TOKEN_COMMA) && !parser_sees(parser, TOKEN_CLOSE_BRACE));
	TRY(parser_expect(parser, TOKEN_CLOSE_BRACE));
	TRY(parse_attributes(parser, &request));

	body->is_complete = true;
	body->count = list.count;
	body->enumerators = arena_copy(parser->arena, list.items, list.count * sizeof *list.items);
	choose_enum_size(body, request.is_packed, has_huge);
	return NULL;
}

/* A definition hides the library's type of the same tag; a mere mention finds it. */
static struct error *resolve_tag(struct parser *parser, enum type_kind kind,
				 const struct token *tag, const struct type **out)
{
	bool defines = parser_sees(parser, TOKEN_OPEN_BRACE);
	const struct type *fresh =
		type_create_tagged(parser->arena, kind, name_without_module(tag->text));

	*out = defines ? map_get_name(&parser->scope->tags, fresh->name)
		       : scope_find_tag(parser->scope, fresh->name);
	if (*out && defines && type_is_complete(*out))
		return error_at(tag->position, "D_DECL_TYPERED", "%s is already defined",
				fresh->name);
	if (!*out) {
		*out = fresh;
		map_put_name(&parser->scope->tags, fresh->name, (void *)fresh);
		foreign_notice_tag(parser, fresh, tag->text);
	}
	return NULL;
}

/* tagged: ("struct" | "union" | "enum") attributes [word] ["{" (record-body | enum-body)] */
struct error *parse_tagged_type(struct parser *parser, const struct type **out)
{
	enum token_kind keyword = parser_take(parser).kind;
	enum type_kind kind = keyword == TOKEN_ENUM    ? TYPE_ENUM
			      : keyword == TOKEN_UNION ? TYPE_UNION
						       : TYPE_STRUCT;
	struct layout_request request = { 0 };
	struct token tag = { 0 };

	TRY(parse_attributes(parser, &request));
	if (token_is_word(parser_peek(parser)) && parser->token.kind < TOKEN_FIRST_C_KEYWORD) {
		tag = parser_take(parser);
		TRY(resolve_tag(parser, kind, &tag, out));
		if (!parser_sees(parser, TOKEN_OPEN_BRACE))
			return NULL;
	} else {
		*out = type_create_tagged(parser->arena, kind, NULL);
	}
	TRY(parser_expect(parser, TOKEN_OPEN_BRACE));
	TRY(kind == TYPE_ENUM ? parse_enum_body(parser, (*out)->body, request)
			      : parse_record_body(parser, *out, request));
	return tag.text ? declaration_refuse_module(tag.position, tag.text) : NULL;
}
