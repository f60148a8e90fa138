/* dlang/compile/read/preprocess.h: -C, the system's C preprocessor. */
#pragma once

#include "dlang/compile/read/source.h"

/* Replaces the text of a file with the preprocessor's output, whose messages go to stderr. */
struct error *source_preprocess(struct source *source, struct arena *arena) MUST_CHECK;
