/* cmd/prompt/glossary.h: the words in which the manual and the errors speak of D. */
#pragma once

#include "base/common.h"

struct buffer;

/* Each word in turn, then NULL. */
const char *glossary_word(size_t index);

/* The word may be a plural. False if it is not known. */
bool glossary_append(struct buffer *out, const char *word);
