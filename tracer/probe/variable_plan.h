/*
 * tracer/probe/variable_plan.h: where a variable of the traced program is at one site, in a form
 * that needs no debug information. The agent includes this file.
 */
#pragma once

#include "arch/usdt.h"

enum { MOST_VARIABLE_PARTS = 4 };

struct variable_plan {
	uint32_t id; /* as in OP_LOCATE */

	/* With no parts it is in memory, and the operand gives its address. */
	uint32_t part_count;
	struct usdt_operand address;
	struct variable_part {
		struct usdt_operand operand; /* whose lowest bytes these are */
		uint16_t offset, size;
	} parts[MOST_VARIABLE_PARTS];
};
