/*
 * The words that begin a declaration: storage class, basic type and modifiers, in any order.
 * They are collected first and checked together.
 */
#include "base/text.h"
#include "dlang/compile/parse/parser.h"

struct type_words {
	enum token_kind base; /* TOKEN_IDENTIFIER for a whole type, TOKEN_END for none */
	const struct type *whole;
	unsigned longs, shorts, signeds, unsigneds;
	bool is_complex;
};

enum specifier_role { ROLE_NONE, ROLE_STORAGE_CLASS, ROLE_BASE, ROLE_MODIFIER, ROLE_ATTRIBUTE };

static enum specifier_role role_of(const struct parser *parser, const struct token *token)
{
	switch (token->kind) {
	case TOKEN_AUTO:
	case TOKEN_EXTERN:
	case TOKEN_REGISTER:
	case TOKEN_SELF:
	case TOKEN_STATIC:
	case TOKEN_THIS:
	case TOKEN_TYPEDEF:
		return ROLE_STORAGE_CLASS;
	case TOKEN_CHAR:
	case TOKEN_DOUBLE:
	case TOKEN_ENUM:
	case TOKEN_FLOAT:
	case TOKEN_INT:
	case TOKEN_INT128:
	case TOKEN_STRING:
	case TOKEN_STRUCT:
	case TOKEN_TYPEOF:
	case TOKEN_UNION:
	case TOKEN_VOID:
		return ROLE_BASE;
	case TOKEN_COMPLEX:
	case TOKEN_INLINE:
	case TOKEN_LONG:
	case TOKEN_QUALIFIER:
	case TOKEN_SHORT:
	case TOKEN_SIGNED:
	case TOKEN_UNSIGNED:
		return ROLE_MODIFIER;
	case TOKEN_ALIGNAS:
	case TOKEN_ATTRIBUTE:
		return ROLE_ATTRIBUTE;
	case TOKEN_IDENTIFIER:
		return scope_find_typedef(parser->scope, token->text) ? ROLE_BASE : ROLE_NONE;
	default:
		return ROLE_NONE;
	}
}

bool token_starts_specifiers(const struct parser *parser, const struct token *token)
{
	return role_of(parser, token) != ROLE_NONE;
}

static bool has_integer_modifier(const struct type_words *words)
{
	return words->longs || words->shorts || words->signeds || words->unsigneds;
}

static bool names_type(const struct type_words *words)
{
	return words->base != TOKEN_END || has_integer_modifier(words);
}

/* Once there is a type, a typedef's name, or in C a keyword of D's own, is what is declared. */
static bool sees_declared_name(struct parser *parser, const struct type_words *words)
{
	enum token_kind kind = parser_peek(parser)->kind;

	return names_type(words) && (kind == TOKEN_IDENTIFIER ||
				     (parser_in_header(parser) && kind < TOKEN_FIRST_C_KEYWORD));
}

/* typeof: "typeof" "(" (type-name | expression) ")" */
static struct error *parse_typeof(struct parser *parser, const struct type **out)
{
	struct syntax *operand = NULL;

	parser_take(parser);
	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	if (token_starts_specifiers(parser, parser_peek(parser))) {
		TRY(parse_type_name(parser, out));
	} else {
		TRY(parse_expression(parser, &operand));
		TRY(check_type_of(parser_environment(parser), operand, out));
	}
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/* base: "void" | "char" | "int" | "float" | "double" | "string" | tagged | typeof | TYPEDEF-NAME */
static struct error *parse_base(struct parser *parser, struct type_words *words)
{
	const struct token *token = parser_peek(parser);

	if (words->base != TOKEN_END)
		return error_at(token->position, "D_DECL_COMBO",
				"this is a second type in one declaration; is a \";\" missing?");
	words->base = TOKEN_IDENTIFIER;
	if (token->kind == TOKEN_STRUCT || token->kind == TOKEN_UNION || token->kind == TOKEN_ENUM)
		return parse_tagged_type(parser, &words->whole);
	if (token->kind == TOKEN_TYPEOF)
		return parse_typeof(parser, &words->whole);

	if (token->kind == TOKEN_IDENTIFIER)
		words->whole = scope_find_typedef(parser->scope, token->text);
	else if (token->kind == TOKEN_STRING)
		words->whole = &type_string;
	else
		words->base = token->kind;
	parser_take(parser);
	return NULL;
}

static void note_modifier(enum token_kind kind, struct type_words *words, struct specifiers *out)
{
	words->longs += kind == TOKEN_LONG;
	words->shorts += kind == TOKEN_SHORT;
	words->signeds += kind == TOKEN_SIGNED;
	words->unsigneds += kind == TOKEN_UNSIGNED;
	words->is_complex |= kind == TOKEN_COMPLEX;
	out->is_inline |= kind == TOKEN_INLINE;
}

static struct error *parse_storage_class(struct parser *parser, struct specifiers *out)
{
	struct token token = parser_take(parser);

	if (out->storage_class != TOKEN_END)
		return error_at(token.position, "D_DECL_CLASS",
				"a declaration cannot be both %s and %s",
				token_spelling(out->storage_class), token.text);
	out->storage_class = token.kind;
	if (token.kind == TOKEN_SELF || token.kind == TOKEN_THIS)
		foreign_notice_type(parser, FOREIGN_IN_DECLARATION);
	return NULL;
}

static struct error *check_modifiers(const struct type_words *words, struct position position)
{
	bool is_int = words->base == TOKEN_INT || words->base == TOKEN_END;
	bool has_sign = words->signeds || words->unsigneds;

	if (words->base == TOKEN_CHAR && (words->longs || words->shorts))
		return error_at(position, "D_DECL_CHARATTR", "a char cannot be short or long");
	if (words->base == TOKEN_VOID && has_integer_modifier(words))
		return error_at(position, "D_DECL_VOIDATTR", "void has no size or sign");
	if (has_sign && !is_int && words->base != TOKEN_CHAR && words->base != TOKEN_INT128)
		return error_at(position, "D_DECL_SIGNINT", "only integers are signed or unsigned");
	if ((words->longs || words->shorts) && !is_int &&
	    !(words->base == TOKEN_DOUBLE && words->longs == 1))
		return error_at(position, "D_DECL_LONGINT",
				"only an int is short or long, and a double long");
	if ((words->longs && words->shorts) || words->longs > 2 || words->shorts > 1 ||
	    words->signeds + words->unsigneds > 1)
		return error_at(position, "D_UNKNOWN", "these words do not make a type together");
	return NULL;
}

static const struct type *type_of_words(const struct type_words *words)
{
	switch (words->base) {
	case TOKEN_IDENTIFIER:
		return words->whole;
	case TOKEN_VOID:
		return &type_void;
	case TOKEN_FLOAT:
		return &type_float;
	case TOKEN_DOUBLE:
		return words->longs ? &type_long_double : &type_double;
	case TOKEN_INT128:
		return &type_int128;
	case TOKEN_CHAR:
		return words->signeds || words->unsigneds ? type_integer(1, words->signeds)
							  : &type_char;
	default:
		if (words->longs == 2)
			return words->unsigneds ? &type_unsigned_long_long : &type_long_long;
		return type_integer(words->shorts ? 2 : words->longs ? 8 : 4, !words->unsigneds);
	}
}

static struct error *collect_specifiers(struct parser *parser, struct type_words *words,
					struct specifiers *out)
{
	while (!sees_declared_name(parser, words)) {
		switch (role_of(parser, parser_peek(parser))) {
		case ROLE_NONE:
			return NULL;
		case ROLE_STORAGE_CLASS:
			TRY(parse_storage_class(parser, out));
			break;
		case ROLE_BASE:
			TRY(parse_base(parser, words));
			break;
		case ROLE_MODIFIER:
			note_modifier(parser_take(parser).kind, words, out);
			break;
		case ROLE_ATTRIBUTE:
			TRY(parse_attributes(parser, &out->request));
			break;
		}
	}
	return NULL;
}

/* specifiers: (storage-class | base | modifier | attributes)+ */
struct error *parse_specifiers(struct parser *parser, struct specifiers *out)
{
	const struct token *first = parser_peek(parser);
	struct type_words words = { .base = TOKEN_END };

	*out = (struct specifiers){ .position = first->position, .storage_class = TOKEN_END };
	if (!token_starts_specifiers(parser, first))
		return first->kind == TOKEN_IDENTIFIER
			       ? specifier_unknown_type(parser, first->position, first->text)
			       : parser_unexpected(parser, "a type");

	TRY(NESTED(parser, collect_specifiers(parser, &words, out)));
	TRY(check_modifiers(&words, out->position));
	out->is_implicit = !names_type(&words);
	out->type = type_of_words(&words);
	if (words.is_complex)
		out->type = type_array_of(parser->arena, out->type, 2);
	return NULL;
}

struct error *specifier_unknown_type(const struct parser *parser, struct position position,
				     const char *name)
{
	struct suggestions suggestions = { .misspelt = name };

	scope_suggest_typedefs(parser->scope, &suggestions);
	return error_at_misspelling(position, "D_SYNTAX", "there is no type named ", &suggestions);
}
