/* arch/aarch64/include/jump_sizes.h: the sizes, in bytes, that go with arch/jump.h. */
#pragma once

/* Every instruction has one size, so no branch is shorter than another. No jump is written yet. */
enum {
	JUMP_SIZE = 4,
	JUMP_SHORT_SIZE = JUMP_SIZE,
	JUMP_SHORT_REACH = JUMP_SIZE,
	JUMP_LONGEST_CODE = JUMP_SIZE,
};
