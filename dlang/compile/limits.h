/* dlang/compile/limits.h: how large a program may be. docs/language.md states the same figures. */
#pragma once

enum {
	SCRIPT_SIZE_LIMIT = 16 << 20,       /* bytes, as written */
	PREPROCESSED_SIZE_LIMIT = 64 << 20, /* bytes, with its headers */
	NESTING_LIMIT = 1000,               /* levels in an expression, a statement or a type */
	CLAUSE_SIZE_LIMIT = 1 << 20,        /* operations, once inlines are expanded */
	PROGRAM_SIZE_LIMIT = 1 << 23,       /* the same in all clauses and definitions together */
	TYPE_SIZE_LIMIT = 1 << 30,          /* bytes */
	KEY_COUNT_LIMIT = 64,
};
