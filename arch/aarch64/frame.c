/* Stack frames on aarch64. */
#include <signal.h>

#include "arch/arch.h"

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
	.goroutine = 28,
	/* mov x8, #SYS_rt_sigreturn; svc #0 */
	.sigreturn_code = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 },
	.sigreturn_size = 8,
	.returns_to_vdso = true,
	.saved_pc_offset = offsetof(struct signal_frame, context.uc_mcontext.pc),
	.saved_register_offset = saved_register_offset,
	.signal_info_offset = offsetof(struct signal_frame, info),
};
