/*
 * A thread's anchor is found through GS. Linux programs keep their thread-local storage at FS and
 * nearly all leave GS alone; the kernel keeps one for each thread, and ptrace can set it.
 */
#include "arch/jump.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <string.h>
#include <sys/syscall.h>

#include "arch/x86_64/jump_anchor.h"
#include "arch/x86_64/registers.h"

enum {
	ARITHMETIC_FLAGS = FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW,
};

static uint64_t flags_after_bit_test(uint64_t flags, uint32_t word)
{
	__asm__("lea -128(%%rsp), %%rsp; push %0; popfq; btl $30, (%1); pushfq; pop %0;"
		"lea 128(%%rsp), %%rsp"
		: "+r"(flags)
		: "r"(&word)
		: "cc", "memory");
	return flags & ARITHMETIC_FLAGS;
}

/* The manuals leave the other flags undefined after bt, though no CPU is known to change them. */
static bool bit_test_keeps_flags(void)
{
	for (uint64_t flags = 0; flags <= ARITHMETIC_FLAGS; flags++)
		if (!(flags & ~(uint64_t)ARITHMETIC_FLAGS) &&
		    (flags_after_bit_test(flags, 0) != flags ||
		     flags_after_bit_test(flags, UINT32_MAX) != flags))
			return false;
	return true;
}

const char *jump_refuse_cpu(void)
{
	unsigned unused, features = 0;

	if (!__get_cpuid(0x80000001, &unused, &unused, &features, &unused) ||
	    !(features & bit_LAHF_LM) || !bit_test_keeps_flags())
		return "this CPU cannot keep the flags across a trampoline";
	return NULL;
}

uint64_t jump_get_anchor(const struct registers *registers)
{
	uint64_t base = registers->words[WORD_GS_BASE];

	return base || registers->words[WORD_GS] ? base + ANCHOR_FROM_BASE : 0;
}

bool jump_set_anchor(struct registers *registers, uint64_t address)
{
	if (address && address <= ANCHOR_FROM_BASE)
		return false;
	registers->words[WORD_GS_BASE] = address ? address - ANCHOR_FROM_BASE : 0;
	return true;
}

void jump_restore_registers(struct registers *registers, const struct registers *saved)
{
	for (size_t i = 0; i < GENERAL_REGISTERS; i++)
		registers->words[word_of_register[i]] = saved->words[word_of_register[i]];

	/* The tracer may have been stepping the thread when its flags were saved. */
	registers->words[WORD_FLAGS] = saved->words[WORD_FLAGS] & ~(uint64_t)FLAG_TRAP;
	registers->words[WORD_ORIG_RAX] = NO_SYSCALL;
}

void jump_set_syscall_number(struct registers *registers, long number)
{
	registers->words[WORD_ORIG_RAX] = (uint64_t)number;
}

uint64_t jump_last_callout(const struct registers *saved)
{
	return saved->words[WORD_RIP];
}

bool jump_syscall_may_conflict(long number)
{
	return number == SYS_arch_prctl;
}

bool jump_syscall_conflicts(const struct syscall_request *request)
{
	int operation = (int)request->arguments[0];

	return syscall_enables_shadow_stack(request) ||
	       (request->number == SYS_arch_prctl &&
		(operation == ARCH_SET_GS || operation == ARCH_GET_GS));
}

/* rdgsbase and wrgsbase are f3 [REX] 0f ae, then a register with extension 1 or 3. */
bool jump_code_conflicts(const uint8_t *bytes, size_t size)
{
	const uint8_t *end = bytes + size;

	for (const uint8_t *at = bytes; (at = memchr(at, 0xae, (size_t)(end - at))); at++) {
		if (at - bytes < 2 || at + 1 == end || at[-1] != 0x0f || (at[1] & 0xe8) != 0xc8)
			continue;
		if (at[-2] == 0xf3 || (at - bytes > 2 && (at[-2] & 0xf0) == 0x40 && at[-3] == 0xf3))
			return true;
	}
	return false;
}

struct usdt_operand jump_syscall_operand(void)
{
	struct usdt_operand operand = usdt_word_operand(WORD_RAX);

	operand.size = sizeof(uint32_t);
	return operand;
}

/* They are a function's, but that the instruction itself overwrites %rcx. */
struct usdt_operand jump_syscall_argument_operand(unsigned index)
{
	return usdt_word_operand(word_of_argument[index] == WORD_RCX ? WORD_R10
								     : word_of_argument[index]);
}

struct usdt_operand jump_stack_operand(void)
{
	return usdt_word_operand(WORD_RSP);
}

struct usdt_operand jump_spare_operand(void)
{
	return usdt_word_operand(WORD_ORIG_RAX);
}

static bool is_saved(int word)
{
	return word < 0 || memchr(word_of_register, word, sizeof word_of_register);
}

bool jump_operand_is_saved(const struct usdt_operand *operand)
{
	return is_saved(operand->base) && is_saved(operand->index);
}
