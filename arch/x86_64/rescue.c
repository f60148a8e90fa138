#include "arch/rescue.h"

#include <elf.h>
#include <signal.h>
#include <sys/syscall.h>

#include "arch/x86_64/registers.h"
#include "base/buffer.h"

enum { PATH_SIZE = 256, RED_ZONE = 128, RESTART_WITH_REMAINDER = 516 };

const struct return_path_facts return_path = { PATH_SIZE, 0, UINT64_MAX, NT_X86_XSTATE };

static void load(struct buffer *out, enum general_register target, uint64_t value)
{
	const uint8_t movabs[] = { 0x48 | target >> 3, 0xb8 | (target & 7) };

	buffer_append(out, movabs, sizeof movabs);
	buffer_append(out, &value, sizeof value);
}

static void emit(struct buffer *out, const char *opcode, uint32_t operand)
{
	buffer_append_text(out, opcode);
	buffer_append(out, &operand, sizeof operand);
}

/* Nothing after popf changes the flags. The mask is the path's last word. */
void return_path_generate(struct buffer *out, uint64_t address, const struct registers *resumed,
			  uint64_t signal_mask, uint64_t vector_state)
{
	uint64_t pc = registers_pc(resumed);

	buffer_append(out, arch.syscall, arch.syscall_size);
	if (vector_state) {
		load(out, RSI, vector_state);
		buffer_append_text(out, "\x83\xc8\xff\x99"); /* or $-1, %eax; cltd */
		buffer_append_text(out, "\x48\x0f\xae\x2e"); /* xrstor64 (%rsi) */
	}
	load(out, RSP, registers_sp(resumed) - RED_ZONE);
	emit(out, "\x68", (uint32_t)resumed->words[WORD_FLAGS]); /* push */
	buffer_append_text(out, "\x9d");                         /* popf */

	emit(out, "\xb8", SYS_rt_sigprocmask); /* mov to eax */
	emit(out, "\xbf", SIG_SETMASK);        /* to edi */
	load(out, RSI, address + PATH_SIZE - sizeof signal_mask);
	emit(out, "\xba", 0);                      /* to edx */
	emit(out, "\x41\xba", sizeof signal_mask); /* to r10d */
	buffer_append(out, arch.syscall, arch.syscall_size);

	for (enum general_register each = RAX; each < GENERAL_REGISTERS; each++)
		load(out, each, resumed->words[word_of_register[each]]);
	emit(out, "\x3e\xff\x25", 0); /* notrack jmp *0(%rip) */
	buffer_append(out, &pc, sizeof pc);
	buffer_repeat(out, 0, PATH_SIZE - sizeof signal_mask - out->length);
	buffer_append(out, &signal_mask, sizeof signal_mask);
}

void registers_leave_kernel(struct registers *registers)
{
	struct syscall_request request;

	if (syscall_interruption(registers, NULL, &request) == SYSCALL_WILL_RESTART) {
		if (-call_result(registers) == RESTART_WITH_REMAINDER)
			request.number = SYS_restart_syscall;
		syscall_prepare(registers, registers_pc(registers) - arch.syscall_size, &request);
	}
	registers->words[WORD_ORIG_RAX] = NO_SYSCALL;
}

/*
 * Just after int3 and just after a one-byte instruction under it, the pc is the same. The resume
 * flag tells them apart: int3 leaves it clear, and it lasts for one instruction only.
 */
void registers_mark_trap_passed(struct registers *registers)
{
	registers->words[WORD_FLAGS] |= FLAG_RESUME;
}
