/* cmd/prompt/help.h: the texts of :help. */
#pragma once

#include "base/common.h"

struct buffer;
struct error;

/* The subject is a topic, a built-in name, or empty for the overview. */
struct error *help_append(struct buffer *out, const char *subject) MUST_CHECK;

/* As program_each_builtin(), with no program at hand. */
void help_each_builtin(void (*visit)(void *context, const char *name, const char *prototype),
		       void *context);

/* The name of each topic in turn, then NULL. */
const char *help_topic_name(size_t index);
