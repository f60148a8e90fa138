/* symbols/dwarf/expression.h: the stack machine in which DWARF says where things are. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/dwarf/location.h"

/* An expression from call frame information has a zeroed attribute. */
struct expression {
	Dwarf_Attribute attribute; /* that it came from, through which some operands are found */
	Dwarf_Op *operations;
	size_t count;
};

/* What an expression can refer to. */
struct expression_setting {
	const struct machine_view *machine;
	const struct expression *frame_base, *frame_address; /* NULL where there is none */
	bool at_entry; /* so the registers still hold what the caller put there */
	const uint64_t *known_frame_address; /* if not NULL, the value of `frame_address` */
};

/* Where a value, or one piece of it, is. */
struct spot {
	enum { SPOT_NOWHERE, SPOT_MEMORY, SPOT_REGISTER, SPOT_NUMBER, SPOT_BYTES, SPOT_FAULT } kind;
	uint64_t number; /* the address, the register or the value */
	Dwarf_Block bytes;
};

/* The expression has no DW_OP_piece. What cannot be worked out is nowhere. */
struct spot expression_evaluate(const struct expression *expression,
				const struct expression_setting *setting);

/* The address, as linked, that an operation pushes. False if it is of another kind. */
bool expression_address(const struct expression *expression, const Dwarf_Op *operation,
			uint64_t *out);

bool expression_names_register(const Dwarf_Op *operation, unsigned *number);

/* Reads the expression in its attribute. False unless it only names a register. */
bool expression_register(struct expression *expression, unsigned *number);
