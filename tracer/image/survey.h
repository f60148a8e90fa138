/*
 * tracer/image/survey.h: where in a file's code traps can go, found by following control flow.
 *
 * A survey needs no process, and serves all that map the file. Addresses are as linked, and
 * results live as long as the survey.
 */
#pragma once

#include "base/vector.h"

struct object;
struct basic_block;
struct survey;

struct function_shape {
	uint64_t address;
	VECTOR(struct range) parts; /* its body, then the fragments that it reaches */

	/*
	 * Returns, the jumps that can leave it, and a last instruction that falls into the next
	 * function. For all but returns, instruction_destination() decides at each hit.
	 */
	struct address_list exits;

	/*
	 * The exits that jump with a frame still on the stack, or on another stack, so that the
	 * return address is not where a tail call has it.
	 */
	struct address_list framed_exits;

	/* Jumps that can go back to its first instruction, which is no new call. */
	struct address_list loops;

	/*
	 * gcc can split a function into a head, f, and the rest, f.part.0. A call that goes on from
	 * the head to the part is still one call. The part's other callers have inlined the head.
	 */
	struct address_list jumps_to_parts;  /* of a head: the exits that do not end the call */
	struct address_list jumps_from_head; /* of a part: those that lead to it */
	struct address_list returns_to_head; /* of a part: where the head's calls of it resume */

	/* Why its exits and instructions cannot all be known, or NULL. */
	const char *refusal;
};

/* Borrows the object. */
struct survey *survey_create(struct object *object);
void survey_destroy(struct survey *survey);

/* The function that starts at an address, which need not have a symbol. Never NULL. */
const struct function_shape *survey_function(struct survey *survey, uint64_t address);

bool function_shape_contains(const struct function_shape *shape, uint64_t address);

/*
 * Appends, in order, the address of each instruction of the function that can take a trap. If some
 * cannot, it returns why.
 */
const char *survey_instructions(struct survey *survey, const struct function_shape *shape,
				struct address_list *out);

/* Why no trap may stand at an address (it is inside an instruction, say), or NULL. */
const char *survey_refuse_trap(struct survey *survey, uint64_t address);

/* Whether the file has restartable sequences; see rseq.h. */
bool survey_has_critical_sections(struct survey *survey);

/* Reads the whole file for what may lead into its code, unless that has been done. */
void survey_read_arrivals(struct survey *survey);

/* What a jump could displace around an instruction. It needs the arrivals, and reads them. */
void survey_basic_block(struct survey *survey, uint64_t address, struct basic_block *out);

/*
 * Lists the padding that a short jump from the address can reach and that has room for a long jump.
 * Call survey_basic_block() first.
 */
const struct address_list *survey_islands(struct survey *survey, uint64_t address);

struct syscall_site {
	uint64_t address;
	long number; /* -1 if it is not always the same */
};

/* Every system call instruction in the file. */
const struct syscall_site *survey_syscalls(struct survey *survey, size_t *count);
bool survey_may_miss_syscalls(struct survey *survey);

struct import_site {
	uint64_t address;
	const char *name;
	bool is_in_stub; /* otherwise ask survey_refuse_trap() */

	/*
	 * A branch through a register can go anywhere. If `slot` is not 0, the branch is this call
	 * only when it goes where that slot of the GOT points, and not where `likelier_slot` does,
	 * if that is not 0.
	 */
	uint64_t slot, likelier_slot;
};

/* Every jump or call by which the file reaches a function through its GOT. */
const struct import_site *survey_imports(struct survey *survey, size_t *count);
