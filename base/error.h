/*
 * base/error.h: what a fallible function returns, NULL meaning success.
 *
 * The caller owns the error: it passes it up or frees it.
 */
#pragma once

#include "base/common.h"

struct error {
	char *message;   /* names the cause and the way out; no final newline */
	int errno_value; /* 0 unless a system call failed */
};

struct error *error_create(const char *format, ...) MUST_CHECK PRINTF_LIKE(1, 2);

/* The message, then ": " and the text of errno. */
struct error *error_from_errno(const char *format, ...) MUST_CHECK PRINTF_LIKE(1, 2);

/* Puts "CONTEXT: " before the message and returns the same error. NULL stays NULL. */
struct error *error_wrap(struct error *error, const char *format, ...) MUST_CHECK PRINTF_LIKE(2, 3);

void error_free(struct error *error);
void error_free_at_scope_end(struct error **error);

#define AUTO_ERROR __attribute__((cleanup(error_free_at_scope_end)))

/* Returns from the calling function if the call fails. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *failure_ = (call);                                                   \
		if (failure_)                                                                      \
			return failure_;                                                           \
	} while (0)
