/* tests/bench/trap.h: a trap instruction, and how a tracer moves a thread past it. */
#pragma once

#ifdef __aarch64__
#define TRAP "brk #0"
#define TRAP_KEEPS_PC 1
#define PASS_TRAP(registers) ((registers).pc += 4)
#else
#define TRAP "int3"
#define TRAP_KEEPS_PC 0
#define PASS_TRAP(registers) ((void)0)
#endif
