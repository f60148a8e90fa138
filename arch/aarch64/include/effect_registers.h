/* arch/aarch64/include/effect_registers.h: the register numbers that go with arch/effect.h. */
#pragma once

enum {
	EFFECT_STACK_POINTER = 31,
	EFFECT_PC = 32, /* the destination of an indirect jump; it follows the general registers */
};
