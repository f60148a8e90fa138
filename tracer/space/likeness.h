/* tracer/space/likeness.h: how far some memory is like a module's code with our patches in it. */
#pragma once

#include "arch/jump.h"
#include "tracer/space/proof.h"

/* A jump as it was written over a module's code. */
struct written_jump {
	uint64_t address, origin;
	uint8_t bytes[JUMP_SIZE];
	uint8_t size;
};

uint64_t written_jump_target(const struct written_jump *jump);

struct likeness {
	const struct module *module;
	uint64_t offset;     /* the address in the copy, less that in the module */
	struct range extent; /* in the module */
	size_t evidence;     /* how many bytes of the one function agree, traps aside */
	bool is_whole;       /* all of that function does */
	bool is_detour;      /* it goes on in the module, as a hooking library's copy does */
};

/* Takes `address` in the excerpt for a copy of the patch at `original`, and compares outwards. */
struct likeness likeness_measure(const struct space *space, const struct excerpt *copy,
				 uint64_t address, uint64_t original);

/* The size of the patch at `original` if the excerpt has a copy of it `offset` further on; or 0. */
size_t likeness_patch_at(const struct space *space, const struct excerpt *copy, uint64_t offset,
			 uint64_t original);
