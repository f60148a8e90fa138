#include "arch/sample.h"

#include <asm/perf_regs.h>

#include "arch/x86_64/registers.h"

/* From AX to FLAGS and from R8 to R15. The segment registers lie between them. */
const uint64_t sample_register_mask = ((2 << PERF_REG_X86_FLAGS) - 1) | 0xff << PERF_REG_X86_R8;

void registers_take_sample(struct registers *registers, const uint64_t *words)
{
	static const uint8_t order[] = {
		WORD_RAX, WORD_RBX, WORD_RCX, WORD_RDX,   WORD_RSI, WORD_RDI,
		WORD_RBP, WORD_RSP, WORD_RIP, WORD_FLAGS, WORD_R8,  WORD_R9,
		WORD_R10, WORD_R11, WORD_R12, WORD_R13,   WORD_R14, WORD_R15,
	};

	for (size_t i = 0; i < COUNT_OF(order); i++)
		registers->words[order[i]] = words[i];
}

/* The CPU sets the resume flag when an instruction is to be tried again. */
bool registers_show_fault(const struct registers *registers)
{
	enum { FLAG_RESUME = 1 << 16 };

	return registers->words[WORD_FLAGS] & FLAG_RESUME;
}
