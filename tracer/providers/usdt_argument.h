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

/* Moves *text on to the next operand. */
struct usdt_argument usdt_argument_parse(struct image *image, const char **text);

/* For hit->argument, if there is no refusal. */
uint64_t usdt_argument_read(const struct usdt_argument *argument, struct hit *hit);

/* Its size is 0 if only the tracer can read it. */
struct usdt_operand usdt_argument_for_jump(const struct usdt_argument *argument,
					   const struct module *module);
