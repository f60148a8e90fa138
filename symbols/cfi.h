/* symbols/cfi.h: a file's call frame information, which leads from a frame to its caller's. */
#pragma once

#include "symbols/flat_rule.h"

struct cfi;
struct object;

enum { CFI_REGISTERS = 32 };

struct cfi_frame {
	uint64_t pc;
	bool interrupted; /* the pc is an instruction that has yet to run, not a return address */
	uint64_t registers[CFI_REGISTERS]; /* by DWARF number */
};

struct cfi_stack {
	bool (*read_word)(struct cfi_stack *stack, uint64_t address, uint64_t *word);
	struct range snapshot; /* if the thread has run on since, what was saved of its stack */
};

enum cfi_outcome {
	CFI_STEPPED,
	CFI_ENDED,     /* the frame is the outermost, or its stack cannot be read */
	CFI_UNKNOWN,   /* the file does not describe this code */
	CFI_SIGRETURN, /* it says only that the kernel has saved the registers, for a signal */
};

/* Borrows the object. Only the first `register_count` registers are recovered. */
struct cfi *cfi_create(struct object *object, unsigned register_count, unsigned sp_number);
void cfi_destroy(struct cfi *cfi); /* takes NULL too */

/* Turns a frame into its caller's, or leaves it alone. `bias` is the file's load bias. */
enum cfi_outcome cfi_step(struct cfi *cfi, uint64_t bias, struct cfi_stack *stack,
			  struct cfi_frame *frame);

/*
 * What cfi_step() would do, for a CPU whose calls push their return address. `out` is set if the
 * outcome is CFI_STEPPED, which stands for CFI_ENDED too.
 */
enum cfi_outcome cfi_flatten(struct cfi *cfi, uint64_t bias, const struct cfi_frame *frame,
			     unsigned fp_number, struct flat_rule *out);
