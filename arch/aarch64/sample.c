#include "arch/sample.h"

#include <string.h>

#include "arch/aarch64/registers.h"

/* x0 to x30, sp and pc, which perf numbers as ptrace does. */
const uint64_t sample_register_mask = (UINT64_C(2) << WORD_PC) - 1;

void registers_take_sample(struct registers *registers, const uint64_t *words)
{
	memcpy(registers->words, words, (WORD_PC + 1) * sizeof *words);
}

bool registers_show_fault(UNUSED const struct registers *registers)
{
	return false;
}
