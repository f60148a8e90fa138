/* The registers of Go's calling convention on aarch64. */
#include "arch/go.h"

enum { X28 = 28, V0 = 64 };

const struct go_registers go_registers = {
	.integers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	.integer_count = 16,
	.first_float = V0,
	.float_count = 16,
	.goroutine = X28,
};
