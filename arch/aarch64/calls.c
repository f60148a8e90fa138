/*
 * The AAPCS64 convention for calling functions, and Linux's for calling the kernel.
 *
 * By the time of a signal stop, this kernel has forgotten that the thread was in a system call. It
 * has put the result in x0 or, if the call is to run again, moved the pc back onto the svc. So
 * those are the signs by which an interrupted call is known.
 */
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ifunc.h>

#include "arch/aarch64/registers.h"
#include "arch/usdt.h"

enum { ARGUMENT_REGISTERS = 8, STACK_ALIGNMENT = 16 };

struct usdt_operand call_argument_operand(unsigned index)
{
	if (index < ARGUMENT_REGISTERS)
		return usdt_word_operand(index);
	return usdt_stack_operand((index - ARGUMENT_REGISTERS) * sizeof(uint64_t));
}

struct usdt_operand call_result_operand(void)
{
	return usdt_word_operand(0);
}

bool call_return_address(const struct registers *registers,
			 UNUSED const struct memory_access *memory, uint64_t *out)
{
	*out = pointer_without_signature(registers->words[WORD_LINK]);
	return true;
}

uint64_t call_return_sp(const struct registers *registers)
{
	return registers_sp(registers);
}

/* A resolver is told what the CPU can do, which is the same for us. */
bool call_prepare_resolver(struct registers *registers, const struct memory_access *memory,
			   uint64_t resolver, uint64_t return_address)
{
	const uint64_t features[3] = { sizeof features, getauxval(AT_HWCAP), getauxval(AT_HWCAP2) };
	uint64_t sp = align_down(registers_sp(registers) - sizeof features, STACK_ALIGNMENT);

	if (!memory->write(memory->context, sp, features, sizeof features))
		return false;
	registers->words[0] = getauxval(AT_HWCAP) | _IFUNC_ARG_HWCAP;
	registers->words[1] = registers->words[WORD_SP] = sp;
	registers->words[WORD_LINK] = return_address;
	registers_set_pc(registers, resolver);
	return true;
}

uint64_t call_result_at_syscall_entry(const struct registers *registers)
{
	return call_result(registers);
}

void syscall_about_to_run(const struct registers *registers, struct syscall_request *out)
{
	out->number = (int)registers->words[WORD_SYSCALL_NUMBER];
	memcpy(out->arguments, registers->words, sizeof out->arguments);
}

void syscall_in_progress(const struct registers *registers, struct syscall_request *out)
{
	syscall_about_to_run(registers, out);
}

void syscall_prepare(struct registers *registers, uint64_t pc,
		     const struct syscall_request *request)
{
	registers_set_pc(registers, pc);
	registers->words[WORD_SYSCALL_NUMBER] = (uint64_t)request->number;
	memcpy(registers->words, request->arguments, sizeof request->arguments);
}

static bool is_syscall_at(const struct memory_access *memory, uint64_t address)
{
	uint8_t code[INSTRUCTION_SIZE];

	return memory->read(memory->context, address, code, sizeof code) &&
	       memcmp(code, arch.syscall, sizeof code) == 0;
}

bool syscall_just_ran(const struct registers *registers, const struct memory_access *memory)
{
	return is_syscall_at(memory, registers_pc(registers) - INSTRUCTION_SIZE) ||
	       is_syscall_at(memory, registers_pc(registers));
}

bool syscall_that_ran(const struct registers *registers, const struct memory_access *memory,
		      struct syscall_request *out)
{
	syscall_in_progress(registers, out);
	return is_syscall_at(memory, registers_pc(registers) - INSTRUCTION_SIZE);
}

enum syscall_interruption syscall_interruption(const struct registers *registers,
					       const struct memory_access *memory,
					       struct syscall_request *out)
{
	if (syscall_that_ran(registers, memory, out) && call_result(registers) == (uint64_t)-EINTR)
		return SYSCALL_WILL_FAIL;
	return is_syscall_at(memory, registers_pc(registers)) ? SYSCALL_WILL_RESTART
							      : SYSCALL_NOT_INTERRUPTED;
}

void syscall_restart(struct registers *registers, const struct syscall_request *request)
{
	syscall_prepare(registers, registers_pc(registers) - INSTRUCTION_SIZE, request);
}

void syscall_conclude(struct registers *registers, bool restarted, int64_t result)
{
	if (restarted)
		registers->words[WORD_PC] += INSTRUCTION_SIZE;
	registers->words[0] = (uint64_t)result;
}
