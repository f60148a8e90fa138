/* symbols/go/functions.h: the functions of a Go program, and which convention each is called by. */
#pragma once

#include "base/vector.h"
#include "symbols/go/table.h"

struct go_symbol {
	const char *name;
	struct range range;
};

struct go_symbols {
	VECTOR_FIELDS(struct go_symbol);
};

/* Lists them under the names that the symbol table had before it was stripped. */
void go_list_symbols(struct object *object, struct go_symbols *out);

enum go_passing { NOT_GO, GO_ON_STACK, GO_IN_REGISTERS };

/* How the function that holds an address takes its arguments. */
enum go_passing go_passing_at(struct object *object, uint64_t address);
