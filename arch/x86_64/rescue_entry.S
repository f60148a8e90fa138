/* The ways into the rescue, and its way to the kernel. */
#include "arch/rescue_header.h"

	/* The program's own handler is entered as if by the kernel, with no frame of ours left. */
	.text
handler:
	endbr64
	push	%rdi
	push	%rsi
	push	%rdx
	call	rescue_on_signal
	pop	%rdx
	pop	%rsi
	pop	%rdi
	mov	%rax, %r11
	xor	%eax, %eax
	test	%r11, %r11
	jz	1f
	notrack jmp *%r11
1:	ret

	/* Unwinders know a signal frame by these very bytes. */
restorer:
	mov	$__NR_rt_sigreturn, %rax
	syscall

function_return:
inferior_syscall:
	syscall
rollback:
	mov	$__NR_rt_sigprocmask, %eax
	mov	$SIG_UNBLOCK, %edi
	lea	only_sigtrap(%rip), %rsi
	xor	%edx, %edx
	mov	$8, %r10d
	syscall
	int3
	jmp	rollback
rollback_end:

	/* The kernel goes back by one instruction to run a call again. */
	syscall
after_call:
	int3
	jmp	after_call

	/* A system call overwrites rcx, so that is free. */
	syscall
after_clone:
	mov	%rax, %rcx
	jrcxz	in_child
	notrack jmp *clone_return(%rip)
after_clone_end:

	/* This CPU has no use for it: its single-stepping ends at the first signal. */
step:

only_sigtrap:
	.quad	1 << (SIGTRAP - 1)

	/* The child catches SIGTRAP and raises it. It keeps the flags and the red zone. */
in_child:
	lea	-128(%rsp), %rsp
	push	%rdi
	push	%rsi
	push	%rdx
	push	%r10
	push	$0
	lea	restorer(%rip), %rax
	push	%rax
	push	$OWN_ACTION_FLAGS
	lea	handler(%rip), %rax
	push	%rax
	mov	$__NR_rt_sigaction, %eax
	mov	$SIGTRAP, %edi
	mov	%rsp, %rsi
	mov	$0, %edx
	mov	$8, %r10d
	syscall
	lea	32(%rsp), %rsp
	pop	%r10
	pop	%rdx
	pop	%rsi
	pop	%rdi
	lea	128(%rsp), %rsp
child_trap:
	int3

	.globl	rescue_syscall
	.hidden	rescue_syscall
rescue_syscall:
	mov	%rcx, %r10
	mov	8(%rsp), %rax
	syscall
	ret

	/* The CPU keeps its instruction cache coherent. */
	.globl	rescue_flush_code
	.hidden	rescue_flush_code
rescue_flush_code:
	ret

	/* A compiler may call these of its own accord. */
	.globl	memset, memcpy
	.hidden	memset, memcpy
memset:
	mov	%rdi, %r8
	mov	%esi, %eax
	mov	%rdx, %rcx
	rep stosb
	mov	%r8, %rax
	ret
memcpy:
	mov	%rdi, %rax
	mov	%rdx, %rcx
	rep movsb
	ret

	.section .note.GNU-stack, "", @progbits
