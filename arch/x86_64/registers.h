/* arch/x86_64/registers.h: the layout of struct registers, which is that of user_regs_struct. */
#pragma once

#include "arch/arch.h"

/* clang-format off */
enum word {
	WORD_R15, WORD_R14, WORD_R13, WORD_R12, WORD_RBP, WORD_RBX, WORD_R11, WORD_R10,
	WORD_R9, WORD_R8, WORD_RAX, WORD_RCX, WORD_RDX, WORD_RSI, WORD_RDI, WORD_ORIG_RAX,
	WORD_RIP, WORD_CS, WORD_FLAGS, WORD_RSP, WORD_SS, WORD_FS_BASE, WORD_GS_BASE,
	WORD_DS, WORD_ES, WORD_FS, WORD_GS,
};

/* The general registers as instructions number them. */
enum general_register {
	RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
	GENERAL_REGISTERS,
};
/* clang-format on */

extern const uint8_t word_of_register[GENERAL_REGISTERS];

enum { ARGUMENT_REGISTERS = 6 };

extern const uint8_t word_of_argument[ARGUMENT_REGISTERS];

enum cpu_flag {
	FLAG_CARRY = 1 << 0,
	FLAG_PARITY = 1 << 2,
	FLAG_ADJUST = 1 << 4,
	FLAG_ZERO = 1 << 6,
	FLAG_SIGN = 1 << 7,
	FLAG_TRAP = 1 << 8,
	FLAG_DIRECTION = 1 << 10,
	FLAG_OVERFLOW = 1 << 11,
	FLAG_RESUME = 1 << 16,
};

/* In WORD_ORIG_RAX: the thread is in no system call, so the kernel will restart none. */
#define NO_SYSCALL UINT64_MAX
