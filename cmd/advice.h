/* cmd/advice.h: the command line that the author of a wrong one probably meant. */
#pragma once

#include "base/common.h"

struct invocation;
struct log;

/* After an error. The operands from `first_stray` on are those that no script has a use for. */
void advice_give(const struct invocation *invocation, size_t first_stray, const struct log *log);

/* After a flag was refused. */
void advice_give_on_flags(const struct invocation *invocation, const struct log *log);
