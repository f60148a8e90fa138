/* Stack frames on aarch64. */
#include <signal.h>

#include "arch/aarch64/registers.h"

/* Where the sp points once a handler has returned. */
struct signal_frame {
	siginfo_t info;
	ucontext_t context;
};

/* The sp is saved just after x30, as its number would have it. */
static size_t saved_register_offset(unsigned number)
{
	return offsetof(struct signal_frame, context.uc_mcontext.regs) + number * sizeof(uint64_t);
}

const struct frame_convention frame_convention = {
	.register_count = 32,
	.sp = 31,
	.fp = 29,
	.fp_word = 29,
	.pc_word = WORD_PC,
	.preserved_registers = 0xbff80000, /* x19 to x29, sp */
	/* mov x8, #SYS_rt_sigreturn; svc #0 */
	.sigreturn_code = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 },
	.sigreturn_size = 8,
	.returns_to_vdso = true,
	.saved_pc_offset = offsetof(struct signal_frame, context.uc_mcontext.pc),
	.saved_mask_offset = offsetof(struct signal_frame, context.uc_sigmask),
	.saved_register_offset = saved_register_offset,
	.signal_info_offset = offsetof(struct signal_frame, info),
};
