/* The ways into the rescue, and its way to the kernel. */
#include "arch/rescue_header.h"

	/* The program's own handler is entered as if by the kernel, with no frame of ours left. */
	.text
	.balign	4
handler:
	stp	x0, x1, [sp, -32]!
	stp	x2, x30, [sp, 16]
	bl	rescue_on_signal
	mov	x16, x0
	ldp	x2, x30, [sp, 16]
	ldp	x0, x1, [sp], 32
	cbz	x16, 1f
	br	x16
1:	ret

	/* Unwinders know a signal frame by these very bytes. */
restorer:
	mov	x8, __NR_rt_sigreturn
	svc	0

function_return:
	mov	x8, __NR_getpid
inferior_syscall:
	svc	0
rollback:
	mov	x8, __NR_rt_sigprocmask
	mov	x0, SIG_UNBLOCK
	adr	x1, only_sigtrap
	mov	x2, 0
	mov	x3, 8
	svc	0
	brk	0
	b	rollback
rollback_end:

	/* The kernel goes back by one instruction to run a call again. */
	svc	0
after_call:
	brk	0

	/* The way back takes a register. Only the call's number is of no use afterwards. */
	svc	0
after_clone:
	cbz	x0, in_child
	ldr	x8, clone_return
	ret	x8
after_clone_end:

	/* The tracer puts an instruction here to run it alone. */
step:
	nop
	brk	0

only_sigtrap:
	.quad	1 << (SIGTRAP - 1)

	/* The child catches SIGTRAP and raises it. */
in_child:
	stp	x1, x2, [sp, -64]!
	stp	x3, x8, [sp, 16]
	adr	x1, handler
	mov	x2, OWN_ACTION_FLAGS & 0xffff
	movk	x2, OWN_ACTION_FLAGS >> 16, lsl 16
	stp	x1, x2, [sp, 32]
	adr	x1, restorer
	stp	x1, xzr, [sp, 48]
	mov	x8, __NR_rt_sigaction
	mov	x0, SIGTRAP
	add	x1, sp, 32
	mov	x2, 0
	mov	x3, 8
	svc	0
	ldp	x3, x8, [sp, 16]
	ldp	x1, x2, [sp], 64
child_trap:
	brk	0

	.globl	rescue_syscall
	.hidden	rescue_syscall
rescue_syscall:
	mov	x8, x6
	svc	0
	ret

	/* For the bytes from x0 up to x1. No cache line is shorter than 16. */
	.globl	rescue_flush_code
	.hidden	rescue_flush_code
rescue_flush_code:
	and	x0, x0, -16
1:	dc	cvau, x0
	dsb	ish
	ic	ivau, x0
	add	x0, x0, 16
	cmp	x0, x1
	b.lo	1b
	dsb	ish
	isb
	ret

	/* A compiler may call these of its own accord. */
	.globl	memset, memcpy
	.hidden	memset, memcpy
memset:
	cbz	x2, 1f
	sub	x2, x2, 1
	strb	w1, [x0, x2]
	b	memset
memcpy:
	cbz	x2, 1f
	sub	x2, x2, 1
	ldrb	w3, [x1, x2]
	strb	w3, [x0, x2]
	b	memcpy
1:	ret

	.section .note.GNU-stack, "", @progbits
