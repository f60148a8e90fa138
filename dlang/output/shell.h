/* dlang/output/shell.h: the command of a system(), in which no value can act as shell syntax. */
#pragma once

#include "dlang/output/printf.h"

/*
 * Appends the arguments of /bin/sh, from its own name on, that run the format with each conversion
 * replaced by its text. They live in the arena. The texts are those of printf_convert().
 * The command gets `file_limit` as its soft limit of open files.
 */
struct error *shell_arguments(struct arena *arena, const struct format *format,
			      const struct text_list *texts, uint64_t file_limit,
			      struct text_list *out) MUST_CHECK;
