/* `svc` keeps the flags and every register but x0, so only a direct branch can lead back. */
#include "arch/continuation.h"

#include "arch/aarch64/registers.h"
#include "base/buffer.h"

enum { BRANCH_OFFSET_MASK = (1 << 26) - 1 };
enum { LOAD_LENGTH = 4, CALL_LENGTH = 2 }; /* in instructions */

const uint64_t continuation_reach = 120 << 20;

static void emit(struct buffer *out, uint32_t instruction)
{
	buffer_append(out, &instruction, sizeof instruction);
}

static void load(struct buffer *out, uint32_t target, uint64_t value)
{
	for (uint32_t part = 0; part < LOAD_LENGTH; part++, value >>= 16) /* movk */
		emit(out, 0xf2800000 | part << 21 | (uint32_t)(value & 0xffff) << 5 | target);
}

/* Leaves its result in x0, or 0 if it failed. */
static void emit_call(struct buffer *out)
{
	buffer_append(out, arch.syscall, arch.syscall_size);
	emit(out, 0x8aa0fc00); /* bic x0, x0, x0, asr #63 */
}

static void emit_wait_and_call(struct buffer *out, const struct syscall_request *request)
{
	const uint32_t past_the_call = 1 + (ARCH_SYSCALL_ARGUMENTS + 1) * LOAD_LENGTH + CALL_LENGTH;

	buffer_append(out, arch.syscall, arch.syscall_size);
	emit(out, 0xd1000401);                      /* sub x1, x0, #1 */
	emit(out, 0xd2800000);                      /* mov x0, #0 */
	emit(out, 0xb5000001 | past_the_call << 5); /* cbnz x1 */
	for (uint32_t argument = 0; argument < ARCH_SYSCALL_ARGUMENTS; argument++)
		load(out, argument, request->arguments[argument]);
	load(out, WORD_SYSCALL_NUMBER, (uint64_t)request->number);
	emit_call(out);
}

void continuation_generate(struct buffer *out, uint64_t address, const struct registers *resumed,
			   const struct syscall_request *second)
{
	if (second)
		emit_wait_and_call(out, second);
	else
		emit_call(out);
	load(out, 1, resumed->words[0]);
	emit(out, 0x8b010000); /* add x0, x0, x1 */
	for (uint32_t argument = 1; argument < ARCH_SYSCALL_ARGUMENTS; argument++)
		load(out, argument, resumed->words[argument]);
	load(out, WORD_SYSCALL_NUMBER, resumed->words[WORD_SYSCALL_NUMBER]);

	uint64_t distance = registers_pc(resumed) - (address + out->length);
	emit(out, 0x14000000 | (distance / INSTRUCTION_SIZE & BRANCH_OFFSET_MASK)); /* b */
}
