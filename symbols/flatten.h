/* symbols/flatten.h: from the DWARF expressions of a row to a flat rule. */
#pragma once

#include "symbols/dwarf/expression.h"
#include "symbols/flat_rule.h"

/* The DWARF numbers of three registers, and what the third holds. */
struct flat_setting {
	unsigned sp_number, fp_number, pc_number;
	uint64_t pc;
};

/* An expression is empty where the row has none. */
struct flat_source {
	struct expression cfa, pc, sp, fp;
	bool is_signal_frame;
};

struct flat_rule flatten_row(const struct flat_setting *setting, const struct flat_source *row);
