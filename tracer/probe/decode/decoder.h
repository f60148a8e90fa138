/* tracer/probe/decode/decoder.h: the table of system calls, parsed into the form of each. */
#pragma once

#include "base/vector.h"
#include "tracer/probe/decode/capture.h"

struct decoder;
struct kind;

struct call_parameter {
	const char *name; /* NULL if it is hidden */
	const char *type; /* in D */
	const struct kind *kind;
	bool is_pointer; /* to a number of that kind */
	bool is_array;
	bool is_late; /* it is shown as it is at the return */
};

struct form {
	size_t count;
	struct call_parameter parameters[ARCH_SYSCALL_ARGUMENTS];
	struct capture_rule rules[ARCH_SYSCALL_ARGUMENTS];
	const struct kind *result;

	/* The first variant for which `arguments[selector] & mask` is `value` takes its place. */
	size_t selector;
	const struct choice {
		uint64_t mask, value;
		const struct form *form;
		const struct choice *next;
	} * choices;
};

struct decoder *decoder_create(void);
void decoder_destroy(struct decoder *decoder);

/* A call that the table lacks has six numbers. */
const struct form *decoder_form(const struct decoder *decoder, const char *call);
bool decoder_knows(const struct decoder *decoder, const char *call);

/* The variant of the form that these arguments choose. */
const struct form *form_choose(const struct form *form, const uint64_t *arguments);

/* The kind must exist. */
const struct kind *decoder_kind(const struct decoder *decoder, const char *name);

/* Whether the call belongs to a class, such as "%file". */
bool decoder_classifies(const struct decoder *decoder, const char *class, const char *call);

/* Room for one snapshot. */
uint8_t *decoder_scratch(const struct decoder *decoder);
