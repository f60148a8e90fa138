/*
 * The agent's way in and out, and the few things that it cannot say in C.
 *
 * Its C code touches no vector or floating-point register, so the general ones and the flags are
 * all there is to save. Those that a C function keeps are saved too, for the tracer to read. The
 * call-out has saved rsp and rax already.
 */
#include "arch/x86_64/jump_anchor.h"

/* The words of struct registers, as registers.h numbers them. */
#define CLOBBERED r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi
#define KEPT r15, r14, r13, r12, rbp, rbx
#define FIRST_CLOBBERED 6
#define WORD_RAX 10
#define WORD_RIP 16
#define WORD_FLAGS 18
#define WORD_RSP 19

/* The anchor is just above the return address. */
#define SAVED(word) (8 + ANCHOR_SAVED(word))(%rsp)

#define DIRECTION_AND_ALIGNMENT_FLAGS 0x40400
#define TRAP_FLAG 0x100
#define SYS_GETPID 39

	.macro	restore_clobbered
	.set	.Lword, FIRST_CLOBBERED
	.irp	register, CLOBBERED
	mov	SAVED(.Lword), %\register
	.set	.Lword, .Lword + 1
	.endr
	.endm

	/* Leaves the flags in rax and on the stack, and the address of the call-out in rsi. */
	.macro	save_all
	.set	.Lword, 0
	.irp	register, KEPT, CLOBBERED
	.if	.Lword != WORD_RAX
	mov	%\register, SAVED(.Lword)
	.endif
	.set	.Lword, .Lword + 1
	.endr
	pushfq
	mov	(%rsp), %rax
	mov	8(%rsp), %rsi
	mov	%rax, 8 + SAVED(WORD_FLAGS)
	mov	%rsi, 8 + SAVED(WORD_RIP)
	.endm

	/* A shortcut has saved them by lahf and seto. */
	.macro	restore_shortcut_flags
	mov	8 + ANCHOR_SHORTCUT_FLAGS(%rsp), %eax
	add	$0x7f, %al
	sahf
	.endm

	/* struct jump_landmarks */
	.section .landmarks, "a"
.Lstart:
	.quad	entry - .Lstart
	.quad	done - .Lstart, done_end - .Lstart
	.quad	load_1 - .Lstart, load_end - .Lstart
	.quad	load_failed - .Lstart
	.quad	idle - .Lstart
	.quad	rescue_trap - .Lstart
	.quad	machine_step - .Lstart, agent_renew_clock - .Lstart
	.quad	load_1 - .Lstart, load_2 - .Lstart, load_4 - .Lstart, load_8 - .Lstart
	.quad	shortcut_done - .Lstart, shortcut_refused - .Lstart
	.quad	shortcut_leaves - .Lstart, shortcut_leaves_end - .Lstart
	.quad	relocations - .Lstart, relocations_end - .Lstart

	.text
	/* A shortcut comes to one of these two with all restored but rax and the flags. */
shortcut_done:
	cmpl	$0, 8 + ANCHOR_IS_RECALLED(%rsp)
shortcut_leaves:
	jne	shortcut_recalled
	restore_shortcut_flags
	mov	SAVED(WORD_RAX), %rax
	ret
shortcut_leaves_end:

shortcut_recalled:
	restore_shortcut_flags
	save_all
	pop	%rax
	jmp	report

shortcut_refused:
	restore_shortcut_flags
entry:
	save_all
	test	$DIRECTION_AND_ALIGNMENT_FLAGS, %eax
	jnz	clear_flags
fire:
	lea	16(%rsp), %rdi
	mov	-PLAN_BEFORE_RETURN(%rsi), %rsi
	call	agent_fire
	pop	%rax
	cmpl	$0, 8 + ANCHOR_IS_RECALLED(%rsp)
done:
	jne	report

	/* popfq is slow. This sets the overflow flag by an addition, and the rest by sahf. */
leave:
	mov	SAVED(WORD_FLAGS), %ecx
	test	$DIRECTION_AND_ALIGNMENT_FLAGS, %ecx
	jnz	leave_slowly
	mov	%ch, %al
	and	$8, %al
	add	$0x78, %al
	mov	%cl, %ah
	sahf
	restore_clobbered
	ret

leave_slowly:
	mov	SAVED(WORD_FLAGS), %rcx
	and	$~TRAP_FLAG, %rcx
	push	%rcx
	popfq
	restore_clobbered
	ret

	/* Any system call will do: the tracer is waiting for the stop that it brings. */
report:
	mov	$SYS_GETPID, %eax
	syscall
	btl	$OWNER_DIED_BIT, 8 + ANCHOR_LIVENESS(%rsp)
	jnc	leave
	lea	tracer_has_died(%rip), %rax
	mov	%rax, (%rsp)
	jmp	leave
done_end:

	/* On the agent's stack, the kernel would take an alternate stack to be free that is in use. */
tracer_has_died:
	mov	%gs:ANCHOR_FROM_BASE + ANCHOR_SAVED(WORD_RSP), %rsp
rescue_trap:
	nop
	jmp	*%gs:ANCHOR_FROM_BASE + ANCHOR_SAVED(WORD_RIP)

clear_flags:
	push	$0
	popfq
	jmp	fire

idle:
	jmp	idle

	/* These load the number at %rcx into %rdx, and give 1. After a fault they give 0. */
	.macro	load_number instruction:vararg
	xor	%eax, %eax
	\instruction
	inc	%eax
	ret
	.endm

load_1:	load_number movzbl (%rcx), %edx
load_2:	load_number movzwl (%rcx), %edx
load_4:	load_number mov (%rcx), %edx
load_8:	load_number mov (%rcx), %rdx

	/* A fault leaves %rax at the bytes copied, and the tracer then goes to load_failed. */
	.globl	jump_load
	.hidden	jump_load
jump_load:
	xor	%eax, %eax
	jmp	2f
1:	mov	(%rsi, %rax), %r8
	mov	%r8, (%rdi, %rax)
	mov	%rcx, %rax
2:	lea	8(%rax), %rcx
	cmp	%rdx, %rcx
	jbe	1b
	jmp	4f
3:	mov	(%rsi, %rax), %cl
	mov	%cl, (%rdi, %rax)
	inc	%rax
4:	cmp	%rdx, %rax
	jb	3b
load_end:
load_failed:
	ret

	.globl	jump_read_counter
	.hidden	jump_read_counter
jump_read_counter:
	lfence
	.globl	jump_glance_at_counter
	.hidden	jump_glance_at_counter
jump_glance_at_counter:
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
	ret

	.globl	jump_system_call
	.hidden	jump_system_call
jump_system_call:
	mov	%rdi, %rax
	mov	%rsi, %rdi
	mov	%rdx, %rsi
	mov	%rcx, %rdx
	mov	%r8, %r10
	mov	%r9, %r8
	xor	%r9d, %r9d
	syscall
	ret

	.section .note.GNU-stack, "", @progbits
