/* tracer/providers/usdt_argument.h: from an operand in a static probe's note to its value. */
#pragma once

#include "arch/usdt.h"

struct hit;
struct image;
struct module;

struct usdt_argument {
	struct usdt_operand operand; /* its symbol has been added in, as linked */
	const char *refusal;         /* why it cannot be read, or NULL */
};

/* The constant 0, which a clause reads for an argument that the probe does not have. */
extern const struct usdt_argument usdt_argument_absent;

/* Parses the operand at *text, and moves *text on to the next. */
struct usdt_argument usdt_argument_parse(struct image *image, const char **text);

/* The value at a hit, for hit->argument. The argument must have no refusal. */
uint64_t usdt_argument_read(const struct usdt_argument *argument, struct hit *hit);

/*
 * The operand for the agent. Its size is 0 if only the tracer can read it, and the site then stays
 * a trap for any clause that does.
 */
struct usdt_operand usdt_argument_for_jump(const struct usdt_argument *argument,
					   const struct module *module);
