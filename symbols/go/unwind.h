/* symbols/go/unwind.h: from a frame of Go code to its caller's, by the table of functions. */
#pragma once

#include "symbols/cfi.h"

struct go_frame_rule {
	enum {
		GO_FRAME_UNKNOWN, /* it is not Go code */
		GO_FRAME_ORDINARY,
		GO_FRAME_INJECTED, /* a signal handler has made the thread call the function */
		GO_FRAME_SWITCHED, /* the function has moved to another stack, and will come back */
		GO_FRAME_SIGRETURN, /* a signal handler returns to the function */
		GO_FRAME_OUTERMOST,
	} kind;
	uint32_t size;
	bool has_link_register;
	bool is_signal_handler; /* so its return address follows no call */
};

/* The address is as linked. */
struct go_frame_rule go_frame_rule_at(struct object *object, uint64_t address);

/* As cfi_step(), for a rule that is known. */
enum cfi_outcome go_step(struct go_frame_rule rule, struct cfi_stack *stack,
			 struct cfi_frame *frame);

/* Likewise as cfi_flatten(). */
enum cfi_outcome go_flatten(struct go_frame_rule rule, const struct cfi_frame *frame,
			    struct flat_rule *out);
