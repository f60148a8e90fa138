#include "arch/aarch64/registers.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <linux/audit.h>
#include <signal.h>
#include <sys/syscall.h>

const struct arch_facts arch = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.audit_arch = AUDIT_ARCH_AARCH64,
	.trap = { 0x00, 0x00, 0x20, 0xd4 }, /* brk #0 */
	.trap_size = INSTRUCTION_SIZE,
	.trap_pc_advance = 0,
	.trap_si_code = TRAP_BRKPT,
	.nop = { 0x1f, 0x20, 0x03, 0xd5 },
	.syscall = { 0x01, 0x00, 0x00, 0xd4 }, /* svc #0 */
	.syscall_size = INSTRUCTION_SIZE,
	.forgets_syscalls = true,
	.clone_takes_tls_first = true,
	.steps_outlive_tracer = true,
	.rseq_signature = 0xd428bc00,
	.instruction_alignment = INSTRUCTION_SIZE,
	.capstone_arch = CS_ARCH_ARM64,
	.capstone_mode = CS_MODE_ARM,

	/* No register is free for the jump back, so it is a direct one. */
	.slot_reach = (UINT64_C(1) << 27) - ARCH_SLOT_SIZE,
};

/* In pstate: the kind of indirect branch that led here, for which BTI wants a landing pad. */
enum { BRANCH_TYPE = 3 << 10 };

#define NUMBERED(number)                                                                           \
	{                                                                                          \
		"R_X" #number, number                                                              \
	}

const struct register_name register_names[] = {
	NUMBERED(0),
	NUMBERED(1),
	NUMBERED(2),
	NUMBERED(3),
	NUMBERED(4),
	NUMBERED(5),
	NUMBERED(6),
	NUMBERED(7),
	NUMBERED(8),
	NUMBERED(9),
	NUMBERED(10),
	NUMBERED(11),
	NUMBERED(12),
	NUMBERED(13),
	NUMBERED(14),
	NUMBERED(15),
	NUMBERED(16),
	NUMBERED(17),
	NUMBERED(18),
	NUMBERED(19),
	NUMBERED(20),
	NUMBERED(21),
	NUMBERED(22),
	NUMBERED(23),
	NUMBERED(24),
	NUMBERED(25),
	NUMBERED(26),
	NUMBERED(27),
	NUMBERED(28),
	NUMBERED(29),
	NUMBERED(30),
	{ "R_R0", 0 },
	{ "R_R1", 1 },
	{ "R_FP", WORD_FP },
	{ "R_LR", WORD_LINK },
	{ "R_SP", WORD_SP },
	{ "R_PC", WORD_PC },
	{ "R_PSTATE", WORD_PSTATE },
	{ "R_PS", WORD_PSTATE },
	{ NULL, 0 },
};

uint64_t registers_pc(const struct registers *registers)
{
	return registers->words[WORD_PC];
}

uint64_t registers_sp(const struct registers *registers)
{
	return registers->words[WORD_SP];
}

/*
 * brk counts as a landing pad, and stops the thread with the branch type still set. Resumed like
 * that anywhere but at the real pad, the thread would get SIGILL.
 */
void registers_set_pc(struct registers *registers, uint64_t pc)
{
	registers->words[WORD_PC] = pc;
	registers->words[WORD_PSTATE] &= ~(uint64_t)BRANCH_TYPE;
}

void registers_set_sp(struct registers *registers, uint64_t sp)
{
	registers->words[WORD_SP] = sp;
}

uint64_t registers_by_index(const struct registers *registers, uint64_t index)
{
	return index < WORD_COUNT ? registers->words[index] : 0;
}

bool registers_by_dwarf_number(const struct registers *registers, unsigned number, uint64_t *out)
{
	if (number > WORD_PC)
		return false;
	*out = registers->words[number];
	return true;
}

/* Which bits they are is the same in every process. An older CPU takes xpaclri for a nop. */
uint64_t pointer_without_signature(uint64_t pointer)
{
	register uint64_t link __asm__("x30") = pointer;

	__asm__("hint #7 // xpaclri" : "+r"(link));
	return link;
}

bool registers_ask_for_steps(UNUSED const struct registers *registers)
{
	return false;
}

bool syscall_enables_shadow_stack(const struct syscall_request *request)
{
	enum { SET_SHADOW_STACK_STATUS = 75, ENABLE = 1 }; /* PR_SET_SHADOW_STACK_STATUS */

	return request->number == SYS_prctl &&
	       (int)request->arguments[0] == SET_SHADOW_STACK_STATUS &&
	       request->arguments[1] & ENABLE;
}
