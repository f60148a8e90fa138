/* tracer/engine/jump/constant_key.h: keys that are the same at each hit of a probe. */
#pragma once

#include "tracer/engine/jump/translate.h"

/* For an OP_AGGREGATE, appends the key of its cell as far as any label. False if that can vary. */
bool constant_key(const struct translation_setting *setting, const struct clause_source *clause,
		  const struct operation *aggregate, struct buffer *out);
