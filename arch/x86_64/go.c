/* The registers of Go's calling convention on x86-64. */
#include "arch/go.h"

enum { RAX = 0, RCX = 2, RBX = 3, RSI = 4, RDI = 5, R8 = 8, R9, R10, R11, R14 = 14, XMM0 = 17 };

const struct go_registers go_registers = {
	.integers = { RAX, RBX, RCX, RDI, RSI, R8, R9, R10, R11 },
	.integer_count = 9,
	.first_float = XMM0,
	.float_count = 15,
	.goroutine = R14,
	.goroutine_offset = -8,
};
