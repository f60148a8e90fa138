/*
 * dlang/compile/emit/emitter.h: the code generator, as its own files see it.
 *
 * Registers are used as a stack: code that computes a value into register N may use all those above
 * N, and leaves those below alone. So a list of values lands in consecutive registers by itself.
 */
#pragma once

#include "dlang/compile/emit/emit.h"

struct emitter {
	struct program *program;
	VECTOR(struct operation) code;
	VECTOR(struct position) positions; /* of each instruction */
	struct position position;          /* of the current node */
	struct error *error;               /* the first; from then on nothing is emitted */
	bool reads_result, reads_clock;
	uint32_t arguments_read;
};

void emit(struct emitter *emitter, enum opcode opcode, unsigned a, unsigned b, unsigned c,
	  int32_t immediate);
void emit_integer(struct emitter *emitter, uint64_t value, unsigned target);
void emit_value(struct emitter *emitter, struct node *node, unsigned target);
void emit_list(struct emitter *emitter, struct node_list list, unsigned first);

/* storage.c */

void emit_load(struct emitter *emitter, struct node *node, unsigned target);
void emit_assign(struct emitter *emitter, struct node *node, unsigned target);
void emit_update(struct emitter *emitter, struct node *node, unsigned target);

/* The address of a NODE_MEMORY, or of any value that is held by address. */
void emit_address(struct emitter *emitter, struct node *node, bool to_write, unsigned target);
