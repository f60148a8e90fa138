/*
 * tracer/probe/operands.h: where argN is at a function's entry and at its exits. The tracer reads
 * these operands at a trap, and the agent gets them in a recipe.
 */
#pragma once

#include "arch/usdt.h"

struct probes;
struct site;

struct usdt_operand operand_at_entry(const struct site *site, unsigned index);

/* arg0 is the exit's offset in its function. An operand of size 0 is not available. */
struct usdt_operand operand_at_exit(struct probes *probes, const struct site *site, uint64_t offset,
				    unsigned index);
