/*
 * dlang/compile/parse/parser.h: the recursive-descent parser, as its own files see it.
 *
 * It looks one token ahead. Each rule of the grammar is a function, with the rule above it.
 */
#pragma once

#include "dlang/compile/check/check.h"
#include "dlang/compile/layout.h"
#include "dlang/compile/parse/parse.h"
#include "dlang/compile/read/lexer.h"

/* The name in a #pragma D attributes or binding, which the script must define somewhere. */
struct pragma_subject {
	const char *name;
	struct position position;
};

struct parser {
	struct program *program;
	struct arena *arena;
	struct script *script;
	struct scope *scope;
	struct source *source;

	struct lexer lexer;
	struct token token;
	bool has_token;
	struct error *token_error; /* why the token is TOKEN_INVALID */
	unsigned depth;
	bool is_in_record; /* among the members of a struct or union */

	uint32_t pack; /* #pragma pack */
	VECTOR(uint32_t) pushed_packs;
	VECTOR(struct pragma_subject) pragma_subjects;
};

/* parser.c: the stream of tokens. */

void parser_init(struct parser *parser, struct program *program, struct script *script,
		 struct scope *scope, struct source *source);
void parser_deinit(struct parser *parser);

const struct token *parser_peek(struct parser *parser);
const struct token *parser_peek_in_mode(struct parser *parser, enum lexer_mode mode);
bool parser_sees(struct parser *parser, enum token_kind kind);
struct token parser_take(struct parser *parser);
bool parser_accept(struct parser *parser, enum token_kind kind);
struct error *parser_expect(struct parser *parser, enum token_kind kind) MUST_CHECK;

/* Takes any word, keywords too. `role` says in the error what it was to be. */
struct error *parser_expect_word(struct parser *parser, const char *role,
				 struct token *out) MUST_CHECK;

/* Forgets the token in sight, to read its text again in another mode. */
void parser_unread(struct parser *parser);

/* A syntax error at the token in sight. */
struct error *parser_unexpected(struct parser *parser, const char *expected) MUST_CHECK;

/* Skips the token in sight and, if it opens a bracket of any shape, all up to its match. */
struct error *parser_skip_balanced(struct parser *parser) MUST_CHECK;

/* Whether the text is a C header's, where all of C is allowed and what D cannot use is skipped. */
bool parser_in_header(const struct parser *parser);

/* For checking an expression at this point of the script. */
struct environment parser_environment(const struct parser *parser);

/* Evaluates a call one level deeper, or fails if that is past the limit. */
#define NESTED(parser, call) parser_ascend(parser, parser_descend(parser) ?: (call))

struct error *parser_descend(struct parser *parser);
struct error *parser_ascend(struct parser *parser, struct error *result) MUST_CHECK;

/* directive.c and macro.c */

struct error *directive_run(struct parser *parser, const struct token *token) MUST_CHECK;
struct error *directive_check_subjects(struct parser *parser) MUST_CHECK;
struct error *macro_expand_token(struct parser *parser, struct token *token) MUST_CHECK;

/* In a symbol, such as clang's main::$_0, a dollar sign before a word that is no macro stays. */
struct error *macro_expand_text(struct parser *parser, struct position position, const char *text,
				bool is_symbol, const char **out) MUST_CHECK;

/* expression.c */

struct syntax *syntax_create(struct parser *parser, enum syntax_kind kind,
			     const struct token *token);
struct error *parse_expression(struct parser *parser, struct syntax **out) MUST_CHECK;
struct error *parse_assignment(struct parser *parser, struct syntax **out) MUST_CHECK;

struct constant {
	struct position position;
	const struct type *type; /* NULL if the expression is no integer constant */
	int64_t value;
};

struct error *parse_constant(struct parser *parser, struct constant *out) MUST_CHECK;

/* specifier.c, tagged.c, attribute.c and declarator.c: types. */

struct specifiers {
	struct position position;
	const struct type *type;
	enum token_kind storage_class; /* TOKEN_END if there is none */
	bool is_inline;
	bool is_implicit; /* no type was named, so it is int */
	struct layout_request request;
};

struct declarator {
	struct position position;
	const char *name; /* NULL if it is abstract */
	const struct type *type;
	struct layout_request request;
};

bool token_starts_specifiers(const struct parser *parser, const struct token *token);
struct error *parse_specifiers(struct parser *parser, struct specifiers *out) MUST_CHECK;
struct error *specifier_unknown_type(const struct parser *parser, struct position position,
				     const char *name) MUST_CHECK;
struct error *parse_tagged_type(struct parser *parser, const struct type **out) MUST_CHECK;
struct error *parse_attributes(struct parser *parser, struct layout_request *request) MUST_CHECK;
struct error *parse_declarator(struct parser *parser, const struct specifiers *specifiers,
			       struct declarator *out) MUST_CHECK;
struct error *parse_type_name(struct parser *parser, const struct type **out) MUST_CHECK;
struct error *parse_parameter(struct parser *parser, struct declarator *out) MUST_CHECK;

/* The opening bracket has been taken; `closer` says which it was. */
struct error *parse_parameters(struct parser *parser, enum token_kind closer,
			       struct parameter_list *out) MUST_CHECK;

/* foreign.c: what may be the traced program's. */

enum foreign_place { FOREIGN_IN_PARENTHESES, FOREIGN_IN_OFFSETOF, FOREIGN_IN_DECLARATION };

/* Makes the unknown name in sight a type, if nothing else could stand there. */
void foreign_notice_type(struct parser *parser, enum foreign_place place);
void foreign_notice_tag(struct parser *parser, const struct type *type, const char *tag);
void foreign_notice_name(struct parser *parser, const char *name);

/* declaration.c, translator.c, provider.c and clause.c: what a script is made of. */

struct error *parse_declaration(struct parser *parser) MUST_CHECK;
struct error *parse_translator(struct parser *parser) MUST_CHECK;
struct error *parse_provider(struct parser *parser) MUST_CHECK;
struct error *parse_clause(struct parser *parser) MUST_CHECK;

/* Fails unless a new global can have this name. */
struct error *declaration_claim_name(struct parser *parser, struct position position,
				     const char *name) MUST_CHECK;
struct error *declaration_refuse_module(struct position position, const char *name) MUST_CHECK;

/* description.c: fills in the clause's description or probe ID. */
struct error *description_parse(struct parser *parser, const struct token *token,
				struct clause *clause) MUST_CHECK;
