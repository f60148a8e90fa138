/* tests/unit/support/operands.h: checks of USDT operands, for each CPU's own table of them. */
#pragma once

#include "arch/usdt.h"

struct operand_sample {
	const char *text;
	int64_t value;
};

/* Each text is parsed twice over, as a list of two. Any symbol is at `symbol_address`. */
void check_operands(const struct operand_sample *samples, size_t count,
		    const struct registers *registers, const void *symbol_address);

/* Each is refused, and the operand after it is still found. */
void check_bad_operands(const char *const *texts, size_t count);
