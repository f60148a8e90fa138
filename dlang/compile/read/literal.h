/* dlang/compile/read/literal.h: the values of integer, character and string constants. */
#pragma once

#include "dlang/compile/read/token.h"

/*
 * These read the constant that `text` starts with and set the token's kind, length and value.
 * Errors point at the token's position.
 */
struct error *literal_read_number(const char *text, struct token *token) MUST_CHECK;
struct error *literal_read_quoted(struct arena *arena, const char *text,
				  struct token *token) MUST_CHECK;

/* A copy with the escape sequences replaced. *length, if wanted, counts any NULs among them. */
char *literal_unescape(struct arena *arena, const char *text, size_t size, size_t *length);
