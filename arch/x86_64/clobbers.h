/* arch/x86_64/clobbers.h: which general registers an instruction may write. */
#pragma once

#include "arch/x86_64/encoding.h"

/* A bit for each, perhaps with some to spare. Pushing and popping do not count as writing rsp. */
uint32_t encoding_clobbers(const struct encoding *encoding);
