/*
 * dlang/compile/check/node.h: a clause after checking, as a tree of typed operations.
 *
 * Every conversion is spelt out, inlines and translators are expanded, and constants are folded,
 * so the emitter needs to know nothing of D's rules.
 */
#pragma once

#include "dlang/compile/read/source.h"
#include "dlang/compile/scope.h"
#include "dlang/runtime/bytecode.h"

enum node_kind {
	NODE_INTEGER,   /* value */
	NODE_STRING,    /* text */
	NODE_OPERATION, /* one instruction: opcode, [left, [right]], with value as its immediate */
	NODE_CALL,      /* subroutine number value, of list */
	NODE_VARIABLE,  /* variable, with the keys in list */
	NODE_MEMORY,    /* what lies value + [right] bytes into left, or past where left points */
	NODE_ADDRESS,   /* of left, a NODE_MEMORY or an array */
	NODE_ASSIGN,    /* left = right */
	NODE_UPDATE,    /* left = right, in which left's old value is held */
	NODE_HOLD,      /* right, in which left is held */
	NODE_HELD,      /* the value that holder holds */
	NODE_CONDITIONAL, /* condition ? left : [right] */
	NODE_SEQUENCE,    /* each of list; the value is the last one's */
	NODE_SYMBOLIC,    /* the stack or the symbol that left stands for, as field says */
	NODE_RECORD,      /* action, with the values in list */
	NODE_AGGREGATE,   /* aggregation `value`, keys in list, takes [left], weight [right] */

	/* These never reach the emitter. */
	NODE_TRANSLATION, /* of left by translator, or with is_pointer a pointer to it */
	NODE_AGGREGATION, /* @text itself; aggregation is NULL if it is written with keys */
	NODE_AGGREGATING, /* function, of [left] with weight [right] */
};

struct node_list {
	struct node **items;
	size_t count;
};

struct node {
	enum node_kind kind;
	const struct type *type;
	struct position position;
	bool is_lvalue, is_writable;
	bool is_action; /* it is a statement and no value */

	uint64_t value;
	const char *text;
	struct node *condition, *left, *right;
	struct node_list list;

	union {
		enum opcode opcode;
		struct variable_definition *variable;
		struct { /* NODE_MEMORY */
			uint32_t unit_size, bit_shift,
				bit_width; /* all 0 unless it is a bit-field */
		};
		struct { /* NODE_UPDATE, NODE_HOLD */
			bool gives_old_value;
			unsigned held_register; /* the emitter's choice */
		};
		const struct node *holder;
		struct field field;
		struct {                      /* NODE_RECORD */
			struct action action; /* without its tuple */
			const struct field *fields;
		};
		struct { /* NODE_TRANSLATION */
			const struct translator *translator;
			bool is_pointer;
		};
		const struct aggregation_definition *aggregation;
		struct aggregation function;
	};
};
