/* Stack frames on x86-64. Once a handler has returned, the sp points at a ucontext_t. */
#include <ucontext.h>

#include "arch/x86_64/registers.h"

#define SAVED_OFFSET(index) (offsetof(ucontext_t, uc_mcontext.gregs) + (index) * sizeof(greg_t))

static size_t saved_register_offset(unsigned number)
{
	static const uint8_t indices[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};

	return SAVED_OFFSET(indices[number]);
}

const struct frame_convention frame_convention = {
	.register_count = 16,
	.sp = 7,
	.fp = 6,
	.fp_word = WORD_RBP,
	.pc_word = WORD_RIP,
	.preserved_registers = 0xf0c8, /* rbx, rbp, rsp, r12 to r15 */
	/* mov $SYS_rt_sigreturn, %rax; syscall */
	.sigreturn_code = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 },
	.sigreturn_size = 9,
	.saved_pc_offset = SAVED_OFFSET(REG_RIP),
	.saved_mask_offset = offsetof(ucontext_t, uc_sigmask),
	.saved_register_offset = saved_register_offset,
	/* The return address, then the kernel's ucontext, whose signal mask is one word. */
	.signal_info_offset = 8 + offsetof(ucontext_t, uc_sigmask) + 8,
};
