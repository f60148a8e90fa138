/* The System V conventions for calling functions, and Linux's for calling the kernel. */
#include <errno.h>

#include "arch/usdt.h"
#include "arch/x86_64/registers.h"

enum { RED_ZONE = 128, STACK_ALIGNMENT = 16, RETURN_ADDRESS_SIZE = 8 };

/* What an interrupted call returns until the kernel has dealt with signals. */
enum {
	RESTART_IF_HANDLER_ALLOWS = 512, /* ERESTARTSYS */
	RESTART_ALWAYS = 513,            /* ERESTARTNOINTR */
	RESTART_UNLESS_HANDLED = 514,    /* ERESTARTNOHAND */
	RESTART_WITH_REMAINDER = 516,    /* ERESTART_RESTARTBLOCK */
};

const uint8_t word_of_argument[] = { WORD_RDI, WORD_RSI, WORD_RDX, WORD_RCX, WORD_R8, WORD_R9 };
static const uint8_t syscall_arguments[] = { WORD_RDI, WORD_RSI, WORD_RDX,
					     WORD_R10, WORD_R8,  WORD_R9 };

struct usdt_operand call_argument_operand(unsigned index)
{
	if (index < ARGUMENT_REGISTERS)
		return usdt_word_operand(word_of_argument[index]);
	return usdt_stack_operand(RETURN_ADDRESS_SIZE +
				  (index - ARGUMENT_REGISTERS) * sizeof(uint64_t));
}

struct usdt_operand call_result_operand(void)
{
	return usdt_word_operand(WORD_RAX);
}

bool call_return_address(const struct registers *registers, const struct memory_access *memory,
			 uint64_t *out)
{
	return memory->read(memory->context, registers_sp(registers), out, RETURN_ADDRESS_SIZE);
}

uint64_t call_return_sp(const struct registers *registers)
{
	return registers_sp(registers) + RETURN_ADDRESS_SIZE;
}

bool call_prepare_resolver(struct registers *registers, const struct memory_access *memory,
			   uint64_t resolver, uint64_t return_address)
{
	uint64_t sp = align_down(registers_sp(registers) - RED_ZONE, STACK_ALIGNMENT) -
		      RETURN_ADDRESS_SIZE;

	if (!memory->write(memory->context, sp, &return_address, RETURN_ADDRESS_SIZE))
		return false;
	registers->words[WORD_RSP] = sp;
	registers->words[WORD_RIP] = resolver;
	registers->words[WORD_ORIG_RAX] = NO_SYSCALL;
	registers->words[WORD_FLAGS] &= ~(uint64_t)FLAG_DIRECTION;
	return true;
}

uint64_t call_result_at_syscall_entry(const struct registers *registers)
{
	return registers->words[WORD_ORIG_RAX];
}

static void read_request(const struct registers *registers, enum word number,
			 struct syscall_request *out)
{
	out->number = (int)registers->words[number];
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		out->arguments[i] = registers->words[syscall_arguments[i]];
}

static void write_arguments(struct registers *registers, const struct syscall_request *request)
{
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		registers->words[syscall_arguments[i]] = request->arguments[i];
}

void syscall_about_to_run(const struct registers *registers, struct syscall_request *out)
{
	read_request(registers, WORD_RAX, out);
}

void syscall_in_progress(const struct registers *registers, struct syscall_request *out)
{
	read_request(registers, WORD_ORIG_RAX, out);
}

void syscall_prepare(struct registers *registers, uint64_t pc,
		     const struct syscall_request *request)
{
	registers->words[WORD_RIP] = pc;
	registers->words[WORD_RAX] = (uint64_t)request->number;
	registers->words[WORD_ORIG_RAX] = NO_SYSCALL;
	write_arguments(registers, request);
}

bool syscall_just_ran(const struct registers *registers, UNUSED const struct memory_access *memory)
{
	return (int)registers->words[WORD_ORIG_RAX] >= 0;
}

bool syscall_that_ran(const struct registers *registers, const struct memory_access *memory,
		      struct syscall_request *out)
{
	syscall_in_progress(registers, out);
	return syscall_just_ran(registers, memory);
}

enum syscall_interruption syscall_interruption(const struct registers *registers,
					       const struct memory_access *memory,
					       struct syscall_request *out)
{
	if (!syscall_just_ran(registers, memory))
		return SYSCALL_NOT_INTERRUPTED;

	syscall_in_progress(registers, out);
	switch (-registers->words[WORD_RAX]) {
	case EINTR:
		return SYSCALL_WILL_FAIL;
	case RESTART_IF_HANDLER_ALLOWS:
	case RESTART_ALWAYS:
	case RESTART_UNLESS_HANDLED:
	case RESTART_WITH_REMAINDER:
		return SYSCALL_WILL_RESTART;
	default:
		return SYSCALL_NOT_INTERRUPTED;
	}
}

/*
 * The kernel looks at rax only after the stop, and rewinds the pc itself. Should a signal with a
 * handler arrive first, it turns this back into EINTR, as it would have been untraced.
 */
void syscall_restart(struct registers *registers, const struct syscall_request *request)
{
	write_arguments(registers, request);
	registers->words[WORD_RAX] = -(uint64_t)RESTART_UNLESS_HANDLED;
}

void syscall_conclude(struct registers *registers, UNUSED bool restarted, int64_t result)
{
	registers->words[WORD_RAX] = (uint64_t)result;
}
