#include "tracer/os/registers.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "arch/x86_64/registers.h"

enum { CODE_SEGMENT_32_BIT = 0x23 };

/* DWARF numbers the x87 registers straight after the xmm registers. */
enum { XMM0 = 17, XMM_COUNT = 16, ST0 = XMM0 + XMM_COUNT, ST_COUNT = 8 };

const char registers_fetch_request[] = "PTRACE_GETREGS";

bool registers_fetch(pid_t tid, struct registers *out)
{
	return ptrace(PTRACE_GETREGS, tid, NULL, out->words) == 0 &&
	       out->words[WORD_CS] != CODE_SEGMENT_32_BIT;
}

bool registers_store(pid_t tid, const struct registers *registers)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, registers->words) == 0;
}

/*
 * The kernel copies and checks a whole set word by word, and most hits change only the pc. More
 * than that has to go in one request, since the tracer may be killed between two.
 */
const char *registers_store_changes(pid_t tid, const struct registers *registers,
				    const struct registers *fetched)
{
	size_t changes = 0, changed = 0;

	for (size_t word = 0; word <= WORD_GS; word++) {
		if (registers->words[word] != fetched->words[word]) {
			changes++;
			changed = word;
		}
	}
	if (changes != 1) {
		registers_store(tid, registers);
		return "PTRACE_SETREGS";
	}
	ptrace(PTRACE_POKEUSER, tid, changed * sizeof(uint64_t), registers->words[changed]);
	return "PTRACE_POKEUSER";
}

unsigned registers_extended_set(void)
{
	return NT_X86_XSTATE;
}

bool registers_outlast_syscalls(void)
{
	return true;
}

bool registers_read_vector(pid_t tid, unsigned number, uint8_t bytes[CONVENTION_REGISTER_SIZE])
{
	struct user_fpregs_struct state;

	if (number < XMM0 || number >= ST0 + ST_COUNT ||
	    ptrace(PTRACE_GETFPREGS, tid, NULL, &state) != 0)
		return false;

	const void *bank = number < XMM0 + XMM_COUNT ? state.xmm_space : state.st_space;
	size_t index = (number - XMM0) % XMM_COUNT;
	memcpy(bytes, (const uint8_t *)bank + index * CONVENTION_REGISTER_SIZE,
	       CONVENTION_REGISTER_SIZE);
	return true;
}

uint64_t registers_thread_pointer(UNUSED pid_t tid, const struct registers *registers)
{
	return registers->words[WORD_FS_BASE];
}

uint64_t registers_signature_mask(UNUSED pid_t tid)
{
	return 0;
}

void syscall_skip(UNUSED pid_t tid, struct registers *registers, int64_t result)
{
	registers->words[WORD_ORIG_RAX] = NO_SYSCALL;
	registers->words[WORD_RAX] = (uint64_t)result;
}

bool syscall_recover_first_argument(UNUSED pid_t tid, UNUSED uint64_t *out)
{
	return false;
}
