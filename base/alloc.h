/* base/alloc.h: allocation that cannot fail, and cleanup at the end of a scope. */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/common.h"

/*
 * Ends the program after exhausted memory or a broken invariant. The program defines it, because
 * only the program knows what must be undone first: a tracer that dies leaves traps behind.
 */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1, 2);

#define INVARIANT(holds)                                                                           \
	((holds) ? (void)0 : fatal("%s:%d: %s is false", __FILE__, __LINE__, #holds))

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

void *xmalloc(size_t size) ALLOCATES;
void *xcalloc(size_t count, size_t size) ALLOCATES;
void *xreallocarray(void *block, size_t count, size_t size) ALLOCATES;
char *xstrdup(const char *text) ALLOCATES;
char *xstrndup(const char *text, size_t length) ALLOCATES;
char *xasprintf(const char *format, ...) ALLOCATES PRINTF_LIKE(1, 2);
char *xvasprintf(const char *format, va_list arguments) ALLOCATES PRINTF_LIKE(1, 0);

void free_at_scope_end(void *pointer_variable);
void close_at_scope_end(const int *fd);

#define AUTO_FREE __attribute__((cleanup(free_at_scope_end)))
#define AUTO_CLOSE __attribute__((cleanup(close_at_scope_end)))
