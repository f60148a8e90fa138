/* dlang/compile/read/token.h: the words and signs of D. */
#pragma once

#include "dlang/compile/read/source.h"

struct type;

enum token_kind {
	TOKEN_END,
	TOKEN_INVALID,     /* stands where the lexer failed; no rule accepts it */
	TOKEN_DIRECTIVE,   /* a line that starts with #; the text follows the # */
	TOKEN_MACRO,       /* $1, $$1, $target; the text follows the first $ */
	TOKEN_DESCRIPTION, /* as written */
	TOKEN_AGGREGATION, /* the text follows the @ */
	TOKEN_INTEGER,
	TOKEN_FLOATING,
	TOKEN_TEXT, /* a string constant */

	TOKEN_OPEN_PARENTHESIS,
	TOKEN_CLOSE_PARENTHESIS,
	TOKEN_OPEN_BRACKET,
	TOKEN_CLOSE_BRACKET,
	TOKEN_OPEN_BRACE,
	TOKEN_CLOSE_BRACE,
	TOKEN_COMMA,
	TOKEN_SEMICOLON,
	TOKEN_COLON,
	TOKEN_QUESTION,
	TOKEN_DOT,
	TOKEN_ARROW,
	TOKEN_ELLIPSIS,
	TOKEN_END_PREDICATE, /* a slash that does not divide */
	TOKEN_INCREMENT,
	TOKEN_DECREMENT,
	TOKEN_NOT,
	TOKEN_TILDE,
	TOKEN_ASSIGN,
	TOKEN_COMPOUND_ASSIGN, /* the value is the token kind of its operator */
	TOKEN_STAR,
	TOKEN_SLASH,
	TOKEN_PERCENT,
	TOKEN_PLUS,
	TOKEN_MINUS,
	TOKEN_SHIFT_LEFT,
	TOKEN_SHIFT_RIGHT,
	TOKEN_LESS,
	TOKEN_LESS_EQUAL,
	TOKEN_GREATER,
	TOKEN_GREATER_EQUAL,
	TOKEN_EQUAL,
	TOKEN_NOT_EQUAL,
	TOKEN_AMPERSAND,
	TOKEN_CARET,
	TOKEN_BAR,
	TOKEN_LOGICAL_AND,
	TOKEN_LOGICAL_XOR,
	TOKEN_LOGICAL_OR,

	/* Words, whose text is their spelling. First those that C lets a program use as names. */
	TOKEN_IDENTIFIER,
	TOKEN_OFFSETOF,
	TOKEN_PROBE,
	TOKEN_PROVIDER,
	TOKEN_SELF,
	TOKEN_STRING,
	TOKEN_STRINGOF,
	TOKEN_THIS,
	TOKEN_TRANSLATOR,
	TOKEN_XLATE,

	TOKEN_FIRST_C_KEYWORD,
	TOKEN_ALIGNAS = TOKEN_FIRST_C_KEYWORD,
	TOKEN_ALIGNOF,
	TOKEN_ASM,
	TOKEN_ATTRIBUTE,
	TOKEN_AUTO,
	TOKEN_CHAR,
	TOKEN_COMPLEX,
	TOKEN_DOUBLE,
	TOKEN_ELSE,
	TOKEN_ENUM,
	TOKEN_EXTERN,
	TOKEN_FLOAT,
	TOKEN_IF,
	TOKEN_INLINE,
	TOKEN_INT,
	TOKEN_INT128,
	TOKEN_LONG,
	TOKEN_QUALIFIER, /* const and others that change nothing in D */
	TOKEN_REGISTER,
	TOKEN_SHORT,
	TOKEN_SIGNED,
	TOKEN_SIZEOF,
	TOKEN_STATIC,
	TOKEN_STATIC_ASSERT,
	TOKEN_STRUCT,
	TOKEN_TYPEDEF,
	TOKEN_TYPEOF,
	TOKEN_UNION,
	TOKEN_UNSIGNED,
	TOKEN_UNSUPPORTED, /* while, return and the rest of C's control flow */
	TOKEN_VOID,
};

struct token {
	enum token_kind kind;
	struct position position;
	uint32_t length; /* in the source */
	const char *text;
	uint64_t value;
	const struct type *type; /* of an integer */
	bool is_hexadecimal;
};

static inline bool token_is_word(const struct token *token)
{
	return token->kind >= TOKEN_IDENTIFIER;
}

/* A keyword's kind, or TOKEN_IDENTIFIER. */
enum token_kind token_kind_of_word(const char *word);

/* Sets the kind, value and length of the sign that the text starts with, if there is one. */
bool token_match_sign(const char *text, struct token *token);

/* The spelling of a sign or keyword. */
const char *token_spelling(enum token_kind kind);
