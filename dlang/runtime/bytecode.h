/*
 * dlang/runtime/bytecode.h: what the compiler emits and the interpreter runs.
 *
 * The machine has 256 registers of 64 bits, which start out undefined. An integer sits in one
 * extended according to its type. A string, struct or array is represented by its address, and
 * the string NULL by 0. Jumps only go forward, so every routine ends.
 *
 * An address with a tag in its top byte names one of D's own storage areas, and each access is
 * checked against that area's bounds. Any other address is the firing process's.
 */
#pragma once

#include "base/common.h"
#include "dlang/runtime/fault.h"

enum { REGISTER_COUNT = 256 };

/* A, B and C are the registers that a, b and c name; I is the immediate. */
enum opcode {
	OP_END,  /* the routine is done, or its predicate was false */
	OP_BODY, /* the predicate held, or there is none; every routine has exactly one */

	OP_JUMP,         /* go to instruction I */
	OP_JUMP_IF,      /* if A != 0, go to instruction I */
	OP_JUMP_UNLESS,  /* if A == 0, go to instruction I */
	OP_CHECK_INDEX,  /* fault unless 0 <= A < I */
	OP_CHECK_STRING, /* fault if A is 0 */

	OP_MOVE,         /* A = B */
	OP_INTEGER,      /* A = I, sign-extended */
	OP_INTEGER_HIGH, /* the upper half of A = I */
	OP_CONSTANT,     /* A = the address of offset I in the catalog's constants */
	OP_TEMPORARY,    /* A = the address of I zero bytes that last as long as the clause */

	OP_ADD,                  /* A = B + C */
	OP_ADD_IMMEDIATE,        /* A = B + I */
	OP_SUBTRACT,             /* A = B - C */
	OP_MULTIPLY,             /* A = B * C */
	OP_DIVIDE_SIGNED,        /* A = B / C; this and the next three fault if C is 0 */
	OP_DIVIDE_UNSIGNED,      /* A = B / C */
	OP_REMAINDER_SIGNED,     /* A = B % C, with the sign of B / C */
	OP_REMAINDER_UNSIGNED,   /* A = B % C */
	OP_AND,                  /* A = B & C */
	OP_OR,                   /* A = B | C */
	OP_XOR,                  /* A = B ^ C */
	OP_SHIFT_LEFT,           /* A = B << (C & 63) */
	OP_SHIFT_RIGHT_SIGNED,   /* A = B >> (C & 63), copying the sign */
	OP_SHIFT_RIGHT_UNSIGNED, /* A = B >> (C & 63) */
	OP_NEGATE,               /* A = -B */
	OP_COMPLEMENT,           /* A = ~B */
	OP_NOT,                  /* A = B == 0 */
	OP_TEST,                 /* A = B != 0 */
	OP_SIGN_EXTEND,          /* A = the low I bits of B, 1 to 64, as a signed number */
	OP_ZERO_EXTEND,          /* A = the low I bits of B, 1 to 64 */

	/* For > and >=, swap the operands. */
	OP_EQUAL,               /* A = B == C */
	OP_NOT_EQUAL,           /* A = B != C */
	OP_LESS_SIGNED,         /* A = B < C */
	OP_LESS_UNSIGNED,       /* A = B < C */
	OP_LESS_EQUAL_SIGNED,   /* A = B <= C */
	OP_LESS_EQUAL_UNSIGNED, /* A = B <= C */
	OP_COMPARE_STRINGS,     /* A = -1, 0 or 1 as strcmp(B, C); NULL is less than any string */

	/* Only D's own storage can be written. */
	OP_LOAD_SIGNED,   /* A = the c bytes (1, 2, 4 or 8) at B + I, sign-extended */
	OP_LOAD_UNSIGNED, /* A = the c bytes at B + I */
	OP_VIRTUAL_BASE,  /* A = B + the 8 bytes that lie I below the vtable of the object at B */
	OP_STORE,         /* the c bytes at B + I = A */
	OP_COPY,          /* the I bytes at A = those at B, or zeros if B is 0 */
	OP_LOAD_STRING,   /* A = B, or 0 if OP_STORE_STRING last put NULL at B */
	OP_STORE_STRING,  /* the I bytes at A = string B, cut to fit with its NUL, or NULL */
	OP_STRINGOF, /* A = a copy of the text at B, of at most I (0: strsize) bytes; 0 stays 0 */

	/* I is the variable's index in the catalog. Its keys, if any, are in B, B + 1, ... */
	OP_LOAD_VARIABLE,    /* A = its value; an unset struct or array reads as zeros */
	OP_STORE_VARIABLE,   /* its value = A, copied; 0 unsets it, whatever its kind */
	OP_VARIABLE_ADDRESS, /* A = the address of its value, set first if need be */

	OP_FACT,       /* A = fact I (enum fact) about subject B */
	OP_TIMESTAMP,  /* A = fact FACT_TIMESTAMP, by a shorter way */
	OP_TEXT_FACT,  /* A = text I (enum text_fact) about subject B */
	OP_PROBE_ID,   /* A = the probe's ID */
	OP_PROBE_NAME, /* A = its provider, module, function or name, for I from 0 to 3 */
	OP_CALL,       /* A = subroutine I of the c arguments in B, B + 1, ... */

	/* B is room for a copy, or 0. C is its name for a fault; if that is 0, A = 0 instead. */
	OP_LOCATE, /* A = the address of the target's variable I */

	OP_CONTENTS, /* A = the value at B as a string, rendered as the catalog's field I says */

	OP_AGGREGATE, /* aggregation I, keys in B, B + 1, ..., takes value A; histograms weight C */

	/* The first of these three to run begins the clause's record. */
	OP_RECORD,    /* record action I with the values in B, B + 1, ... */
	OP_EXIT,      /* exit(A) */
	OP_SPECULATE, /* speculate(A); it ends the clause unless that speculation is active */

	OP_COMMIT,    /* commit(A) */
	OP_DISCARD,   /* discard(A) */
	OP_INTERVENE, /* do I (enum intervention) with value A */

	OPCODE_COUNT
};

struct operation {
	uint8_t opcode;
	uint8_t a, b, c;
	int32_t immediate;
};

/* A clause, compiled. The compiler embeds this in a structure of its own. */
struct routine {
	const struct operation *code; /* the last is OP_END */
	uint32_t length;
	uint32_t clause_number;
	uint32_t arguments_read; /* a bit for each argN */

	/* Whether its scratch is to last for the whole firing. catalog_survey_routine() sets it. */
	bool keeps_scratch;
};

static inline bool routine_jumps_to(const struct routine *routine, const struct operation *target)
{
	for (const struct operation *each = routine->code; each < target; each++)
		if (each->opcode >= OP_JUMP && each->opcode <= OP_JUMP_UNLESS &&
		    each->immediate == target - routine->code)
			return true;
	return false;
}
