#include "arch/rescue.h"

#include <elf.h>
#include <signal.h>
#include <sys/syscall.h>

#include "arch/aarch64/registers.h"
#include "base/buffer.h"

enum { PATH_SIZE = 464, DATA_OFFSET = 176, BRANCH_OFFSET_MASK = (1 << 26) - 1 };

/* No register is free at the end, so only a direct branch can lead back. */
const struct return_path_facts return_path = { PATH_SIZE, INSTRUCTION_SIZE, 120 << 20, NT_PRFPREG };

static void emit(struct buffer *out, uint32_t instruction)
{
	buffer_append(out, &instruction, sizeof instruction);
}

static void set(struct buffer *out, uint32_t target, uint32_t value)
{
	emit(out, 0xd2800000 | value << 5 | target); /* movz */
}

/* x30 points at the words of a struct registers, which the mask and `vector_state` follow. */
static void load_word(struct buffer *out, uint32_t target, uint32_t word)
{
	emit(out, 0xf9400000 | word << 10 | WORD_LINK << 5 | target); /* ldr */
}

static void load_vectors(struct buffer *out)
{
	load_word(out, 0, WORD_COUNT + 1);
	for (uint32_t first = 0; first < 32; first += 4)
		emit(out, 0x4cdf2000 | first); /* ld1 of four, from x0, which moves on */
	emit(out, 0x29400400);                 /* ldp w0, w1, [x0] */
	emit(out, 0xd51b4420);                 /* msr fpsr, x0 */
	emit(out, 0xd51b4401);                 /* msr fpcr, x1 */
}

void return_path_generate(struct buffer *out, uint64_t address, const struct registers *resumed,
			  uint64_t signal_mask, uint64_t vector_state)
{
	set(out, WORD_SYSCALL_NUMBER, SYS_getpid);
	buffer_append(out, arch.syscall, arch.syscall_size);

	emit(out, 0x10000000 | (DATA_OFFSET - out->length) << 3 | WORD_LINK); /* adr */
	if (vector_state)
		load_vectors(out);
	load_word(out, 0, WORD_SP);
	emit(out, 0x9100001f); /* mov sp, x0 */
	load_word(out, 0, WORD_PSTATE);
	emit(out, 0xd51b4200); /* msr nzcv, x0 */

	set(out, WORD_SYSCALL_NUMBER, SYS_rt_sigprocmask);
	set(out, 0, SIG_SETMASK);
	emit(out, 0x91000001 | WORD_COUNT * sizeof(uint64_t) << 10 | WORD_LINK << 5); /* add x1 */
	set(out, 2, 0);
	set(out, 3, sizeof signal_mask);
	buffer_append(out, arch.syscall, arch.syscall_size);

	for (uint32_t pair = 0; pair < WORD_LINK; pair += 2) /* ldp */
		emit(out, 0xa9400000 | pair << 15 | (pair + 1) << 10 | WORD_LINK << 5 | pair);
	load_word(out, WORD_LINK, WORD_LINK);

	uint64_t distance = registers_pc(resumed) - (address + out->length);
	emit(out, 0x14000000 | (distance / INSTRUCTION_SIZE & BRANCH_OFFSET_MASK)); /* b */
	buffer_repeat(out, 0, DATA_OFFSET - out->length);
	buffer_append(out, resumed->words, WORD_COUNT * sizeof(uint64_t));
	buffer_append(out, &signal_mask, sizeof signal_mask);
	buffer_append(out, &vector_state, sizeof vector_state);
	buffer_repeat(out, 0, PATH_SIZE - out->length);
}

/* This kernel has moved the pc back before the stop. */
void registers_leave_kernel(UNUSED struct registers *registers)
{
}

/* The pc stays on a trap, so going on from wherever it is now is always right. */
void registers_mark_trap_passed(UNUSED struct registers *registers)
{
}
