#include "arch/x86_64/registers.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <linux/audit.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/user.h>

const struct arch_facts arch = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.audit_arch = AUDIT_ARCH_X86_64,
	.trap = { 0xcc },
	.trap_size = 1,
	.trap_pc_advance = 1,
	.trap_si_code = SI_KERNEL,
	.nop = { 0x90 },
	.syscall = { 0x0f, 0x05 },
	.syscall_size = 2,
	.rseq_signature = 0x53053053,
	.instruction_alignment = 1,
	.capstone_arch = CS_ARCH_X86,
	.capstone_mode = CS_MODE_64,

	/* Half of what a displacement spans: the other half is for the way to the operand. */
	.slot_reach = UINT64_C(1) << 30,
};

_Static_assert(sizeof(struct user_regs_struct) == (WORD_GS + 1) * sizeof(uint64_t), "layout");

const uint8_t word_of_register[GENERAL_REGISTERS] = {
	WORD_RAX, WORD_RCX, WORD_RDX, WORD_RBX, WORD_RSP, WORD_RBP, WORD_RSI, WORD_RDI,
	WORD_R8,  WORD_R9,  WORD_R10, WORD_R11, WORD_R12, WORD_R13, WORD_R14, WORD_R15,
};

/* uregs[] follows the words up to ss, then leaves out the segments' bases. */
enum { INDEX_DS = WORD_SS + 1, INDEX_ES, INDEX_FS, INDEX_GS, INDEX_TRAPNO };

const struct register_name register_names[] = {
	{ "R_RAX", WORD_RAX },
	{ "R_RBX", WORD_RBX },
	{ "R_RCX", WORD_RCX },
	{ "R_RDX", WORD_RDX },
	{ "R_RSI", WORD_RSI },
	{ "R_RDI", WORD_RDI },
	{ "R_RBP", WORD_RBP },
	{ "R_RSP", WORD_RSP },
	{ "R_R8", WORD_R8 },
	{ "R_R9", WORD_R9 },
	{ "R_R10", WORD_R10 },
	{ "R_R11", WORD_R11 },
	{ "R_R12", WORD_R12 },
	{ "R_R13", WORD_R13 },
	{ "R_R14", WORD_R14 },
	{ "R_R15", WORD_R15 },
	{ "R_RIP", WORD_RIP },
	{ "R_RFL", WORD_FLAGS },
	{ "R_CS", WORD_CS },
	{ "R_SS", WORD_SS },
	{ "R_DS", INDEX_DS },
	{ "R_ES", INDEX_ES },
	{ "R_FS", INDEX_FS },
	{ "R_GS", INDEX_GS },
	{ "R_EAX", WORD_RAX },
	{ "R_EBX", WORD_RBX },
	{ "R_ECX", WORD_RCX },
	{ "R_EDX", WORD_RDX },
	{ "R_ESI", WORD_RSI },
	{ "R_EDI", WORD_RDI },
	{ "R_EBP", WORD_RBP },
	{ "R_ESP", WORD_RSP },
	{ "R_EIP", WORD_RIP },
	{ "R_EFL", WORD_FLAGS },
	{ "R_PC", WORD_RIP },
	{ "R_SP", WORD_RSP },
	{ "R_FP", WORD_RBP },
	{ "R_PS", WORD_FLAGS },
	{ "R_R0", WORD_RAX },
	{ "R_R1", WORD_RDX },
	{ "R_ERR", WORD_ORIG_RAX },
	{ "R_TRAPNO", INDEX_TRAPNO },
	{ NULL, 0 },
};

uint64_t registers_pc(const struct registers *registers)
{
	return registers->words[WORD_RIP];
}

uint64_t registers_sp(const struct registers *registers)
{
	return registers->words[WORD_RSP];
}

void registers_set_pc(struct registers *registers, uint64_t pc)
{
	registers->words[WORD_RIP] = pc;
}

void registers_set_sp(struct registers *registers, uint64_t sp)
{
	registers->words[WORD_RSP] = sp;
}

uint64_t registers_by_index(const struct registers *registers, uint64_t index)
{
	if (index < INDEX_DS)
		return registers->words[index];
	return index < INDEX_TRAPNO ? registers->words[index - INDEX_DS + WORD_DS] : 0;
}

bool registers_by_dwarf_number(const struct registers *registers, unsigned number, uint64_t *out)
{
	static const uint8_t words[] = {
		WORD_RAX, WORD_RDX, WORD_RCX, WORD_RBX, WORD_RSI, WORD_RDI,
		WORD_RBP, WORD_RSP, WORD_R8,  WORD_R9,  WORD_R10, WORD_R11,
		WORD_R12, WORD_R13, WORD_R14, WORD_R15, WORD_RIP,
	};

	if (number >= COUNT_OF(words))
		return false;
	*out = registers->words[words[number]];
	return true;
}

bool registers_ask_for_steps(const struct registers *registers)
{
	return registers->words[WORD_FLAGS] & FLAG_TRAP;
}

bool syscall_enables_shadow_stack(const struct syscall_request *request)
{
	enum { SHADOW_STACK_ENABLE = 0x5001 }; /* ARCH_SHSTK_ENABLE */

	return request->number == SYS_arch_prctl &&
	       (int)request->arguments[0] == SHADOW_STACK_ENABLE;
}
