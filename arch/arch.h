/*
 * arch/arch.h: what the tracer has to know of the CPU. Each folder beside this file implements it,
 * and the makefile picks one.
 *
 * These functions only compute, on copies of registers and code. The ptrace requests that fetch and
 * store registers are in tracer/os/registers.h.
 */
#pragma once

#include "base/common.h"

struct buffer;

enum {
	ARCH_LONGEST_INSTRUCTION = 15,
	ARCH_LONGEST_TRAP = 4,
	ARCH_SLOT_SIZE = 32, /* holds any relocated instruction and the jump back */
	ARCH_SYSCALL_ARGUMENTS = 6,
};

struct arch_facts {
	const char *name;
	uint16_t elf_machine;
	uint32_t audit_arch; /* what the kernel reports for a native system call */

	uint8_t trap[ARCH_LONGEST_TRAP];
	size_t trap_size;
	size_t trap_pc_advance; /* how far past a trap the pc stands when the thread stops */
	int trap_si_code;
	uint8_t nop[ARCH_LONGEST_TRAP]; /* as long as a trap */

	uint8_t syscall[ARCH_LONGEST_TRAP];
	size_t syscall_size;

	/*
	 * At a signal stop, only the registers and the code around the pc tell of a system call,
	 * and the first argument of one that has ended is lost under its result.
	 */
	bool forgets_syscalls;

	bool clone_takes_tls_first; /* before the address for the child's ID */

	/* A thread whose tracer dies in the middle of a single step can never stop stepping. */
	bool steps_outlive_tracer;

	/* What stands before the abort handler of a restartable sequence. */
	uint32_t rseq_signature;

	size_t instruction_alignment;
	int capstone_arch, capstone_mode;
	uint64_t slot_reach; /* a slot this near can stand in for any instruction */
};

extern const struct arch_facts arch;

/* A stopped thread's memory, with the protections that the thread itself would meet. */
struct memory_access {
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
	bool (*write)(void *context, uint64_t address, const void *bytes, size_t size);
	void *context;
};

/* --- Registers --- */

/* The general registers, in a layout that only each CPU's own files know. */
struct registers {
	uint64_t words[40];
};

uint64_t registers_pc(const struct registers *registers);
uint64_t registers_sp(const struct registers *registers);
void registers_set_pc(struct registers *registers, uint64_t pc);
void registers_set_sp(struct registers *registers, uint64_t sp);

/* Whether the program itself has asked for a SIGTRAP after each instruction. */
bool registers_ask_for_steps(const struct registers *registers);

/* uregs[index], or 0 if there is none such. */
uint64_t registers_by_index(const struct registers *registers, uint64_t index);
bool registers_by_dwarf_number(const struct registers *registers, unsigned number, uint64_t *out);

/* The names that D has for the indices of uregs[]. A NULL name ends them. */
extern const struct register_name {
	const char *name;
	int index;
} register_names[];

/* --- Function calls. "At a boundary" is at a function's first instruction or at an exit. --- */

/* At the first instruction. 0 if the stack cannot be read. */
uint64_t call_argument(const struct registers *registers, const struct memory_access *memory,
		       unsigned index);
uint64_t call_result(const struct registers *registers);
void call_set_result(struct registers *registers, uint64_t result);

/* At a boundary: where the caller will resume, and its stack pointer then. */
bool call_return_address(const struct registers *registers, const struct memory_access *memory,
			 uint64_t *out);
uint64_t call_return_sp(const struct registers *registers);

/* Makes a thread that stopped anywhere call an IFUNC resolver, below its red zone. */
bool call_prepare_resolver(struct registers *registers, const struct memory_access *memory,
			   uint64_t resolver, uint64_t return_address);

/* The result of a function that returned straight into a system call instruction. */
uint64_t call_result_at_syscall_entry(const struct registers *registers);

/* --- Stack frames. Registers go by their DWARF numbers here. --- */

/* A frame pointer points at its caller's, and the return address is in the word after. */
extern const struct frame_convention {
	unsigned register_count; /* the general registers are numbered from 0 */
	unsigned sp, fp;
	unsigned fp_word, pc_word;    /* indices in struct registers */
	uint64_t preserved_registers; /* bit N says that a call leaves register N as it was */

	/* What a signal handler returns to, and how far above the sp it finds what was saved. */
	uint8_t sigreturn_code[16];
	size_t sigreturn_size;
	bool returns_to_vdso; /* the code is the kernel's, not libc's */
	size_t saved_pc_offset, saved_mask_offset;
	size_t (*saved_register_offset)(unsigned number);

	size_t signal_info_offset; /* from the sp at a handler's first instruction */
} frame_convention;

/* --- System calls --- */

struct syscall_request {
	long number;
	uint64_t arguments[ARCH_SYSCALL_ARGUMENTS];
};

/* The call that a thread is about to make, with its pc on the instruction. */
void syscall_about_to_run(const struct registers *registers, struct syscall_request *out);

/* The call that a thread is in, at a fork, clone or system call entry stop. */
void syscall_in_progress(const struct registers *registers, struct syscall_request *out);

/* Makes the thread run this call by the instruction at `pc`, whatever it was doing. */
void syscall_prepare(struct registers *registers, uint64_t pc,
		     const struct syscall_request *request);

/* Whether the thread stopped on its way out of a system call, not in the middle of its own code. */
bool syscall_just_ran(const struct registers *registers, const struct memory_access *memory);

/* At a PTRACE_INTERRUPT stop: the call that the thread has just come out of, if any. */
bool syscall_that_ran(const struct registers *registers, const struct memory_access *memory,
		      struct syscall_request *out);

enum syscall_interruption {
	SYSCALL_NOT_INTERRUPTED,
	SYSCALL_WILL_RESTART, /* unless a signal handler runs */
	SYSCALL_WILL_FAIL,    /* with EINTR */
};

/* At a signal or PTRACE_INTERRUPT stop: whether that cut a call short, and which. */
enum syscall_interruption syscall_interruption(const struct registers *registers,
					       const struct memory_access *memory,
					       struct syscall_request *out);

/* At such a stop, for SYSCALL_WILL_FAIL: runs the call again. No handler may be about to run. */
void syscall_restart(struct registers *registers, const struct syscall_request *request);

/* Ends the call that syscall_restart() was about to run again, or that was to fail, with this. */
void syscall_conclude(struct registers *registers, bool restarted, int64_t result);

/* Whether the call turns on a second stack of return addresses, which only the CPU can write. */
bool syscall_enables_shadow_stack(const struct syscall_request *request);

/* --- Instructions --- */

enum instruction_flow {
	FLOW_ONWARD, /* to the next instruction */
	FLOW_SYSCALL,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_HALT, /* a trap or an undefined instruction: it raises a signal */
};

enum instruction_role {
	ROLE_ORDINARY,
	ROLE_PADDING,  /* what assemblers fill gaps with */
	ROLE_UNLIKELY, /* valid, but more probably data that is being read as code */

	/* A trap after the first of this pair, up to the second, makes the second fail forever. */
	ROLE_EXCLUSIVE_LOAD,
	ROLE_EXCLUSIVE_STORE,
};

struct instruction {
	uint64_t address;
	uint8_t bytes[ARCH_LONGEST_INSTRUCTION];
	uint8_t size;
	enum instruction_flow flow;
	bool conditional;
	bool indirect;
	uint64_t target; /* of a direct call or jump */

	enum instruction_role role;
	uint64_t mention;         /* an address that it loads from or computes, or 0 */
	bool mention_is_absolute; /* so it is a mere number, unless the file has a fixed address */
};

/* False if the bytes are no instruction that can be sized with certainty. */
bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
			struct instruction *out);

/* Appends it as an assembler would write it. */
void instruction_describe(const struct instruction *instruction, struct buffer *out);

/* Where the pc will be once it has run. False if reading its operand would fault. */
bool instruction_destination(const struct instruction *instruction,
			     const struct registers *registers, const struct memory_access *memory,
			     uint64_t *out);

/*
 * Does to registers and memory what the instruction would. False, with nothing changed, if it is
 * not one of those emulated or if it would fault.
 */
bool instruction_emulate(const struct instruction *instruction, struct registers *registers,
			 const struct memory_access *memory);

/* Whether emulating it is at least as quick as running it in a slot. */
bool instruction_is_best_emulated(const struct instruction *instruction);

/* A copy of one instruction that has the same effect at another address, then a jump back. */
struct relocation {
	uint8_t bytes[ARCH_SLOT_SIZE];
	uint8_t size;
	uint8_t done_offset; /* a pc at the start means not yet run; from here on, run */
};

/* False for calls and relative jumps, and if the slot is too far from what it refers to. */
bool instruction_relocate(const struct instruction *instruction, uint64_t slot_address,
			  const struct memory_access *memory, struct relocation *out);
