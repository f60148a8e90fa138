/* dlang/output/path.h: the path of a freopen(), which a target's text cannot lead elsewhere. */
#pragma once

#include "dlang/output/printf.h"

/*
 * Appends the format with each conversion replaced by its text, which is from printf_convert().
 * Unless that text is a literal of the script, it must be a file's name or a part of one.
 */
struct error *path_from_format(const struct output *output, const struct format *format,
			       const struct text_list *texts, struct buffer *out) MUST_CHECK;
