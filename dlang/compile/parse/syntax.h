/* dlang/compile/parse/syntax.h: expressions and statements as written, before any type checking. */
#pragma once

#include "dlang/compile/read/token.h"
#include "dlang/runtime/descriptor.h"

enum syntax_kind {
	SYNTAX_INTEGER,     /* value, of type */
	SYNTAX_STRING,      /* "text" */
	SYNTAX_NAME,        /* text, self->text or this->text, by scope */
	SYNTAX_AGGREGATION, /* @text */
	SYNTAX_CALL,        /* text(list) */
	SYNTAX_INDEX,       /* left[list] */
	SYNTAX_MEMBER,      /* left.text or left->text, by sign */
	SYNTAX_UNARY,       /* sign left; stringof too */
	SYNTAX_STEP,        /* ++left, --left, or with is_postfix left++, left-- */
	SYNTAX_BINARY,      /* left sign right; the comma too */
	SYNTAX_ASSIGN,      /* left = right */
	SYNTAX_UPDATE,      /* left sign= right */
	SYNTAX_CONDITIONAL, /* condition ? left : right */
	SYNTAX_CAST,        /* (type)left */
	SYNTAX_MEASURE,     /* sizeof or _Alignof, by sign, of left or else of type */
	SYNTAX_OFFSETOF,    /* offsetof(type, left): members and indices applied to a NULL left */
	SYNTAX_XLATE,       /* xlate <type>(left) */
	SYNTAX_IF,          /* if (condition) { the list left } else { the list right } */
};

struct syntax {
	enum syntax_kind kind;
	enum token_kind sign;
	struct position position;
	enum variable_scope scope;
	bool is_postfix, is_hexadecimal;
	const char *text;
	uint64_t value;
	const struct type *type;
	struct syntax *condition, *left, *right, *list;
	struct syntax *next; /* in a list */
};
