/*
 * dlang/runtime/descriptor.h: the variables, aggregations and actions that bytecode names by index.
 *
 * Descriptors refer to each other by index too, so arrays of them can be copied elsewhere. The
 * pointers in them serve the output alone, and the interpreter never follows one.
 */
#pragma once

#include "base/common.h"

struct format;
struct position;
struct printable;

/* The comment says what the register holds. */
enum field_kind {
	FIELD_INTEGER,      /* the value, or a pointer */
	FIELD_FLOAT,        /* its bits; for a size over 8, its address */
	FIELD_STRING,       /* its address; NULL faults */
	FIELD_BYTES,        /* the address of a struct, union or array, in D or in the target */
	FIELD_STACK,        /* an ID: ustackof(), or STACK_NATIVE and its kin */
	FIELD_KERNEL_STACK, /* nothing: stack(), which is always empty */
	FIELD_ADDRESS,      /* an address: uaddr(), or an integer that is printed with %A */
	FIELD_SYMBOL,       /* an address: usym(), ufunc() */
	FIELD_MODULE,       /* an address: umod() */
	FIELD_KERNEL_SYMBOL /* an address: sym(), func(), mod() */
};

/* What a container holds may be gone by the time of the output, so the firing makes the text. */
enum rendering {
	RENDER_LATER, /* the bytes are all that is needed */
	RENDER_BARE,  /* for %s: on one line, and a string without quotes */
	RENDER_BRIEF, /* for flowargs */
	RENDER_WHOLE, /* for print() */
};

/* One key, or one value of a record. */
struct field {
	enum field_kind kind;
	uint32_t size; /* in bytes; for a stack the most frames; unused for strings and symbols */
	bool is_signed;
	bool is_shown_pointer; /* one to scratch is then recorded as its position there */

	/*
	 * For bytes that are shown by their type. Bit N says that word N points to text, which then
	 * follows the bytes: `"`, the text and a NUL, or only the NUL if it cannot be read.
	 */
	uint64_t text_words;
	bool is_optional;         /* an address of 0 gives no bytes, and no fault */
	enum rendering rendering; /* unless it is RENDER_LATER, the text stands in for the bytes */

	const struct printable *type; /* only for print(), ACTION_DEFAULT and OP_CONTENTS */
	const char *label;            /* only for ACTION_DEFAULT */
};

/* Consecutive fields of the catalog. Their values come from consecutive registers. */
struct tuple {
	uint32_t first, count;
};

enum variable_scope { SCOPE_GLOBAL, SCOPE_THREAD, SCOPE_CLAUSE };

enum variable_kind {
	VARIABLE_SCALAR, /* 64 bits, stored as the register has them */
	VARIABLE_STRING,
	VARIABLE_BYTES, /* a struct, union or array */
};

struct variable {
	const char *name;
	enum variable_scope scope;
	enum variable_kind kind;
	struct tuple keys;
	uint32_t size; /* the compiler gives it for VARIABLE_BYTES only */

	bool is_passed_on; /* a this-> pointer that one clause may leave for another */

	/* The catalog assigns these. */
	uint32_t offset;
	uint8_t word_area; /* the ID of its area if it is a plain word (variable.h), or 0 */
};

enum aggregating_function {
	AGGREGATE_COUNT,
	AGGREGATE_SUM,
	AGGREGATE_MIN,
	AGGREGATE_MAX,
	AGGREGATE_AVG,
	AGGREGATE_STDDEV,
	AGGREGATE_QUANTIZE,
	AGGREGATE_LQUANTIZE,
	AGGREGATE_LLQUANTIZE,
};

struct aggregation {
	const char *name; /* without the @ */
	enum aggregating_function function;
	struct tuple keys;

	/*
	 * lquantize(v, low, high, step) and llquantize(v, factor, low, high, step), as written.
	 * The compiler has checked them, and that factor to the power high + 1 fits in 63 bits.
	 */
	int32_t low, high, step, factor;
};

/* The comment lists the values. */
enum action_kind {
	ACTION_DEFAULT,   /* of an empty body: none, or with flowargs the arguments or the result */
	ACTION_TRACE,     /* one of any kind; ustack(), usym() and the like as statements too */
	ACTION_TRACEMEM,  /* bytes, [how many to show] */
	ACTION_PRINT,     /* the pointer, then the same as bytes with a type */
	ACTION_PRINTF,    /* one for each `*` and each conversion */
	ACTION_SYSTEM,    /* as printf */
	ACTION_FREOPEN,   /* as printf */
	ACTION_FTRUNCATE, /* none */
	ACTION_SETOPT,    /* name, [value] */
	ACTION_PRINTA,    /* none */
	ACTION_CLEAR,     /* none */
	ACTION_AGGADD,    /* none */
	ACTION_AGGMOVE,   /* none */
	ACTION_TRUNC,     /* [count] */
	ACTION_NORMALIZE, /* divisor */
	ACTION_DENORMALIZE, /* none */
};

struct action {
	enum action_kind kind;
	struct tuple values;
	const struct position *position; /* in its script */
	const struct format *format;     /* NULL for a printa() without one */
	const uint32_t *aggregations;    /* indices, for ACTION_PRINTA and the kinds after it */
	uint32_t aggregation_count;
};
