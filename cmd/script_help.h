/* cmd/script_help.h: --help for a script that is run as a command. */
#pragma once

#include "base/common.h"

struct buffer;

/* Appends the text of the comment that follows its #! line. False if it has no such comment. */
bool script_help_append(struct buffer *out, const char *path);
