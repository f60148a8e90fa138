/* tracer/image/table.h: where an indirect jump leads, given what is known of its operand. */
#pragma once

#include "tracer/image/outline.h"

struct jump_table {
	struct abstract_value operand;
	struct address_list targets; /* those inside the function */
	bool is_whole;               /* there are no others inside */
	bool may_leave;
	bool has_entry; /* one of them is the function's first instruction */
};

/* Walks the targets, and adopts the fragments that they are in. The caller frees `targets`. */
void jump_table_read(struct outline *outline, struct abstract_value operand,
		     struct jump_table *out);

/* Whether its base is an address in the file. */
bool outline_is_address(const struct outline *outline, struct abstract_value value);
