/* arch/aarch64/registers.h: the layout of struct registers, which is that of user_pt_regs. */
#pragma once

#include "arch/arch.h"

/* x0 to x30 come first. */
enum word {
	WORD_SYSCALL_NUMBER = 8,
	WORD_FP = 29,
	WORD_LINK = 30,
	WORD_SP,
	WORD_PC,
	WORD_PSTATE,
	WORD_COUNT,
};

enum { INSTRUCTION_SIZE = 4 };

/* A code pointer without the signature that pointer authentication keeps in its top bits. */
uint64_t pointer_without_signature(uint64_t pointer);
