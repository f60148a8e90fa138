/*
 * arch/aarch64/include/signal_frame.h: a thread as its signal handler sees it. This is for the
 * rescue, which runs in the target and has nothing else of arch/.
 */
#pragma once

#include <signal.h>

#include "arch/aarch64/registers.h"

enum { TRAP_SIZE = 4, TRAP_SI_CODE = TRAP_BRKPT, SYSCALL_SIZE = 4 };

#define TRAP_CODE "\x00\x00\x20\xd4"
#define SYSCALL_CODE "\x01\x00\x00\xd4"
#define RETURN_CODE "\xc0\x03\x5f\xd6"
#define SELF_LOOP_CODE "\x00\x00\x00\x14" /* b to itself */

static inline uint64_t frame_pc(const ucontext_t *frame)
{
	return frame->uc_mcontext.pc;
}

static inline uint64_t frame_pc_address(const ucontext_t *frame)
{
	return (uintptr_t)&frame->uc_mcontext.pc;
}

static inline uint64_t frame_sp(const ucontext_t *frame)
{
	return frame->uc_mcontext.sp;
}

static inline int64_t frame_result(const ucontext_t *frame)
{
	return (int64_t)frame->uc_mcontext.regs[0];
}

/* With the pc on a system call instruction. */
static inline long frame_syscall_number(const ucontext_t *frame)
{
	return (long)frame->uc_mcontext.regs[WORD_SYSCALL_NUMBER];
}

static inline void frame_set_pc(ucontext_t *frame, uint64_t pc)
{
	frame->uc_mcontext.pc = pc;
}

static inline void frame_set_result(ucontext_t *frame, int64_t result)
{
	frame->uc_mcontext.regs[0] = (uint64_t)result;
}

/* Puts back what a system call has overwritten with its result. */
static inline void frame_recall_syscall(ucontext_t *frame, UNUSED long number,
					uint64_t first_argument)
{
	frame->uc_mcontext.regs[0] = first_argument;
}

static inline void frame_load(ucontext_t *frame, const struct registers *registers)
{
	for (size_t i = 0; i < WORD_SP; i++)
		frame->uc_mcontext.regs[i] = registers->words[i];
	frame->uc_mcontext.sp = registers->words[WORD_SP];
	frame->uc_mcontext.pc = registers->words[WORD_PC];
	frame->uc_mcontext.pstate = registers->words[WORD_PSTATE];
}

/* `state` has the 32 registers and then fpsr and fpcr. The frame's first record has those first. */
static inline void frame_load_vectors(ucontext_t *frame, const uint8_t *state)
{
	enum { HEAD_SIZE = 8, STATUS_SIZE = 8, SIZE = 32 * 16 + STATUS_SIZE };
	volatile uint8_t *saved = frame->uc_mcontext.__reserved + HEAD_SIZE;

	for (size_t i = 0; i < SIZE; i++)
		saved[(i + STATUS_SIZE) % SIZE] = state[i];
}

/* No program can single-step itself. */
static inline bool frame_asks_for_steps(UNUSED const ucontext_t *frame)
{
	return false;
}

static inline bool frame_has_passed_trap(const ucontext_t *frame, const siginfo_t *info)
{
	return frame_pc(frame) != (uintptr_t)info->si_addr;
}

static inline uint64_t frame_trap_address(const ucontext_t *frame)
{
	return frame_pc(frame);
}

/* Where `code` would lead if it stood at the address, and is a plain branch; or 0. */
static inline uint64_t code_jump_target(const uint8_t *code, uint64_t address)
{
	uint32_t word;

	__builtin_memcpy(&word, code, sizeof word);
	return word >> 26 == 5 ? address + ((int32_t)(word << 6) >> 4) : 0;
}

/* brk, with any number. */
static inline bool code_is_trap(const uint8_t *code)
{
	return code[3] == 0xd4 && (code[2] & 0xe0) == 0x20 && (code[0] & 0x1f) == 0;
}
