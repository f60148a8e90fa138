/*
 * arch/x86_64/include/signal_frame.h: a thread as its signal handler sees it. This is for the
 * rescue, which runs in the target and has nothing else of arch/.
 */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "arch/x86_64/registers.h"

enum { TRAP_SIZE = 1, TRAP_SI_CODE = SI_KERNEL, SYSCALL_SIZE = 2 };

#define TRAP_CODE "\xcc"
#define SYSCALL_CODE "\x0f\x05"
#define RETURN_CODE "\xc3"
#define SELF_LOOP_CODE "\xeb\xfe" /* jmp to itself */

static inline uint64_t frame_pc(const ucontext_t *frame)
{
	return frame->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t frame_pc_address(const ucontext_t *frame)
{
	return (uintptr_t)&frame->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t frame_sp(const ucontext_t *frame)
{
	return frame->uc_mcontext.gregs[REG_RSP];
}

static inline int64_t frame_result(const ucontext_t *frame)
{
	return frame->uc_mcontext.gregs[REG_RAX];
}

/* With the pc on a system call instruction. */
static inline long frame_syscall_number(const ucontext_t *frame)
{
	return frame->uc_mcontext.gregs[REG_RAX];
}

static inline void frame_set_pc(ucontext_t *frame, uint64_t pc)
{
	frame->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

static inline void frame_set_result(ucontext_t *frame, int64_t result)
{
	frame->uc_mcontext.gregs[REG_RAX] = result;
}

/* Puts back what a system call has overwritten with its result. */
static inline void frame_recall_syscall(ucontext_t *frame, long number,
					UNUSED uint64_t first_argument)
{
	frame->uc_mcontext.gregs[REG_RAX] = number;
}

static inline void frame_load(ucontext_t *frame, const struct registers *registers)
{
	static const uint8_t words[] = {
		[REG_R8] = WORD_R8,   [REG_R9] = WORD_R9,   [REG_R10] = WORD_R10,
		[REG_R11] = WORD_R11, [REG_R12] = WORD_R12, [REG_R13] = WORD_R13,
		[REG_R14] = WORD_R14, [REG_R15] = WORD_R15, [REG_RDI] = WORD_RDI,
		[REG_RSI] = WORD_RSI, [REG_RBP] = WORD_RBP, [REG_RBX] = WORD_RBX,
		[REG_RDX] = WORD_RDX, [REG_RAX] = WORD_RAX, [REG_RCX] = WORD_RCX,
		[REG_RSP] = WORD_RSP, [REG_RIP] = WORD_RIP, [REG_EFL] = WORD_FLAGS,
	};

	for (size_t i = 0; i < COUNT_OF(words); i++)
		frame->uc_mcontext.gregs[i] = (greg_t)registers->words[words[i]];
}

/*
 * `state` is as XSAVE leaves it. The frame has the same, but for some bytes in the middle, in which
 * the kernel tells its size.
 */
static inline void frame_load_vectors(ucontext_t *frame, const uint8_t *state)
{
	enum { KERNELS_START = 464, KERNELS_END = 512 };
	volatile uint8_t *saved = (uint8_t *)frame->uc_mcontext.fpregs;
	size_t size = ((const volatile struct _fpx_sw_bytes *)&saved[KERNELS_START])->xstate_size;

	for (size_t i = 0; i < size; i++)
		if (i < KERNELS_START || i >= KERNELS_END)
			saved[i] = state[i];
}

/* The kernel takes a tracer's trap flag out of the frame, and leaves the program's own. */
static inline bool frame_asks_for_steps(const ucontext_t *frame)
{
	return frame->uc_mcontext.gregs[REG_EFL] & FLAG_TRAP;
}

/* See registers_mark_trap_passed(). */
static inline bool frame_has_passed_trap(const ucontext_t *frame, UNUSED const siginfo_t *info)
{
	return frame->uc_mcontext.gregs[REG_EFL] & FLAG_RESUME;
}

static inline uint64_t frame_trap_address(const ucontext_t *frame)
{
	return frame_pc(frame) - TRAP_SIZE;
}

/* Where `code` would lead if it stood at the address, and is a jump of five bytes; or 0. */
static inline uint64_t code_jump_target(const uint8_t *code, uint64_t address)
{
	int32_t distance;

	__builtin_memcpy(&distance, code + 1, sizeof distance);
	return code[0] == 0xe9 ? address + 1 + sizeof distance + distance : 0;
}

/* `code` is at the trap's address, and has a byte before it. int $3 is the long form of int3. */
static inline bool code_is_trap(const uint8_t *code)
{
	return code[0] == 0xcc || (code[-1] == 0xcd && code[0] == 3);
}
