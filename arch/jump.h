/*
 * arch/jump.h: what the jump engine (tracer/engine/jump/) needs of the CPU.
 *
 * A CPU without jumps says so in jump_refuse_cpu(). Nothing else here is then called, but for the
 * two functions about system calls.
 */
#pragma once

#include "arch/usdt.h"
#include "jump_sizes.h" /* in arch/CPU/include/, which the makefile picks */

/* Why no site can be a jump on this machine, or NULL. */
const char *jump_refuse_cpu(void);

/* --- Anchors --- */

/*
 * What a thread finds through a register that its program does not use. The agent's stack grows
 * down from here.
 */
struct jump_anchor {
	uint32_t liveness;       /* a robust futex; once its owner has died, call-outs do nothing */
	uint32_t is_recalled;    /* the agent is to make a system call when it is done */
	uint64_t self;           /* the address of this */
	uint64_t shortcut_flags; /* a shortcut saves them here, in a form of its own */
	struct registers saved;
};

/* Where call-outs would look for the anchor, whoever has set the register; 0 if it is free. */
uint64_t jump_get_anchor(const struct registers *registers);

/* 0 frees the register again. False if no anchor can be at that address. */
bool jump_set_anchor(struct registers *registers, uint64_t address);

/* Gives a thread that is in the agent the registers that it had at its call-out, but the pc. */
void jump_restore_registers(struct registers *registers, const struct registers *saved);

/*
 * Makes the registers show that a system call has just run; or, for a number of -1, that
 * none has.
 */
void jump_set_syscall_number(struct registers *registers, long number);

/* An address within the call-out that last ran. */
uint64_t jump_last_callout(const struct registers *saved);

/* Whether a call of this number, or this very call, can take the register or forbid jumps. */
bool jump_syscall_may_conflict(long number);
bool jump_syscall_conflicts(const struct syscall_request *request);

/* Whether the code may hold an instruction that reads or sets the register. */
bool jump_code_conflicts(const uint8_t *bytes, size_t size);

/* --- Writing code --- */

struct jump_code {
	uint8_t bytes[JUMP_LONGEST_CODE];
	size_t size;
};

/* Those that take the address at which the code will stand fail if that is out of reach. */
bool jump_write_branch(uint64_t address, uint64_t target, struct jump_code *out);
bool jump_write_short_branch(uint64_t address, uint64_t target, struct jump_code *out);

/* Code with the effect of the instruction. If it faults, it does so at its first byte; or, for a
 * call, once it has pushed the return address. */
bool jump_can_move(const struct instruction *instruction);
bool jump_write_moved(uint64_t address, const struct instruction *instruction,
		      struct jump_code *out);

/*
 * Code that leaves registers, flags and stack untouched, and calls `entry`: a shortcut, or the
 * agent's way in, which gives agent_fire() the plan. `liveness` is what that word of the anchor
 * holds while the tracer lives. Gives the offset of its rescue trap: a nop that runs only if the
 * tracer has died, so that a trap there sets off the rescue.
 */
size_t jump_write_callout(uint64_t entry, uint64_t plan, uint32_t liveness, struct jump_code *out);

/* --- Reading code --- */

/* A search of the bytes up to `end`. An instruction that starts there may go on to `size`. */
struct jump_scan {
	const uint8_t *bytes;
	uint64_t address;
	size_t end, size;

	/* These start as 0. */
	size_t offset;    /* of the last reference */
	size_t block_end; /* the bytes are tested a block at a time */
	uint32_t found;   /* a bit for each reference that is left in the last block */
};

/* The target of the next bytes that could be a far branch, or compute an address from the pc. */
bool jump_next_reference(struct jump_scan *scan, uint64_t *target);

/* What the code just after the last reference may add to the address that it has computed. */
uint64_t jump_offset_after_reference(const struct jump_scan *scan);

/*
 * Goes to the next bytes from `offset` on that would be a short branch into the range if they ran,
 * and gives their target.
 */
bool jump_next_short_branch(struct jump_scan *scan, struct range into, uint64_t *target);

/* --- Operands, to be read from the saved registers --- */

struct usdt_operand jump_syscall_operand(void); /* its number, just before the call */
struct usdt_operand jump_syscall_argument_operand(unsigned index);
struct usdt_operand jump_stack_operand(void); /* the stack pointer */
struct usdt_operand jump_spare_operand(void); /* a word that holds no register, free for any use */
bool jump_operand_is_saved(const struct usdt_operand *operand);

/* --- The agent's image, which starts with these offsets --- */

struct jump_landmarks {
	uint64_t entry;
	struct range done; /* the firing is over, and the registers are being put back */
	struct range load; /* reads the program's memory, and so may fault */
	uint64_t load_failed;
	uint64_t idle; /* an instruction that changes nothing */
	uint64_t
		rescue_trap; /* as in a call-out, for a thread that was in the middle of a firing */

	/* For translated code; see tracer/engine/jump/translate.h. */
	uint64_t machine_step, renew_clock;
	uint64_t load_number[4]; /* of 1, 2, 4 and 8 bytes; they lie in `load` */
	uint64_t shortcut_done, shortcut_refused;
	struct range shortcut_leaves; /* a thread here may be put back to shortcut_done */

	struct range relocations;
};

/* In the image alone. The load gives how many leading bytes it could copy. */
long jump_system_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);
size_t jump_load(void *bytes, uint64_t address, size_t size);
uint64_t jump_read_counter(void);      /* of cycles, once all earlier instructions are done */
uint64_t jump_glance_at_counter(void); /* without waiting for them */
