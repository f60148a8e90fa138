/* cmd/flags.h: the command line. */
#pragma once

#include "cmd/invocation.h"

struct buffer;

/* Fills in the invocation. Any error is a mistake of usage. */
struct error *flags_parse(int argc, char **argv, struct invocation *invocation) MUST_CHECK;

/* The one line that gives the form of the command. */
void flags_append_usage(struct buffer *out, const char *program_name);

/* The usage, every flag, and examples. */
void flags_append_help(struct buffer *out, const char *program_name);
