/* arch/x86_64/include/jump_sizes.h: the sizes, in bytes, that go with arch/jump.h. */
#pragma once

enum {
	JUMP_SIZE = 5,           /* jmp with a 32-bit displacement */
	JUMP_SHORT_SIZE = 2,     /* jmp with an 8-bit one */
	JUMP_SHORT_REACH = 130,  /* no short branch starts further than this from its target */
	JUMP_LONGEST_CODE = 120, /* holds a call-out, or any one moved instruction */
};
