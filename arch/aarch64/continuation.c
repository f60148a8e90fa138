/* `svc` keeps the flags and every register but x0, so only a direct branch can lead back. */
#include "arch/continuation.h"

#include "arch/aarch64/registers.h"
#include "base/buffer.h"

enum { CODE_SIZE = 10 * INSTRUCTION_SIZE, BRANCH_OFFSET_MASK = (1 << 26) - 1 };

const uint64_t continuation_reach = 120 << 20;

static void emit(struct buffer *out, uint32_t instruction)
{
	buffer_append(out, &instruction, sizeof instruction);
}

/* The values of x0 to x5 follow the code. */
static void load(struct buffer *out, uint32_t target, uint32_t saved)
{
	uint32_t distance = CODE_SIZE + saved * sizeof(uint64_t) - out->length;

	emit(out, 0x58000000 | distance / INSTRUCTION_SIZE << 5 | target); /* ldr, of a literal */
}

void continuation_generate(struct buffer *out, uint64_t address, const struct registers *resumed)
{
	buffer_append(out, arch.syscall, arch.syscall_size);
	emit(out, 0x8aa0fc00); /* bic x0, x0, x0, asr #63 */
	load(out, 1, 0);
	emit(out, 0x8b010000); /* add x0, x0, x1 */
	for (uint32_t argument = 1; argument < ARCH_SYSCALL_ARGUMENTS; argument++)
		load(out, argument, argument);

	uint64_t distance = registers_pc(resumed) - (address + out->length);
	emit(out, 0x14000000 | (distance / INSTRUCTION_SIZE & BRANCH_OFFSET_MASK)); /* b */
	buffer_append(out, resumed->words, ARCH_SYSCALL_ARGUMENTS * sizeof(uint64_t));
}
