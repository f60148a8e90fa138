/*
 * A slot holds the instruction, its RIP-relative displacement corrected, and then:
 *
 *	e9 offset                    jmp back, if that is near enough
 *	ff 25 00 00 00 00 address    jmp *0(%rip) otherwise
 */
#include <string.h>

#include "arch/x86_64/encoding.h"

static const uint8_t near_jump[] = { 0xe9 };
static const uint8_t far_jump[] = { 0xff, 0x25, 0, 0, 0, 0 };

_Static_assert(ARCH_LONGEST_INSTRUCTION + sizeof far_jump + sizeof(uint64_t) <= ARCH_SLOT_SIZE,
	       "a slot holds any instruction");

static void append(struct relocation *out, const void *bytes, size_t size)
{
	memcpy(out->bytes + out->size, bytes, size);
	out->size += size;
}

static bool offset_between(uint64_t from, uint64_t to, int32_t *out)
{
	*out = (int32_t)(to - from);
	return from + (uint64_t)*out == to;
}

static void append_jump(struct relocation *out, uint64_t slot_address, uint64_t destination)
{
	int32_t offset;
	uint64_t end = slot_address + out->size + sizeof near_jump + sizeof offset;

	if (offset_between(end, destination, &offset)) {
		append(out, near_jump, sizeof near_jump);
		append(out, &offset, sizeof offset);
	} else {
		append(out, far_jump, sizeof far_jump);
		append(out, &destination, sizeof destination);
	}
}

bool instruction_relocate(const struct instruction *instruction, uint64_t slot_address,
			  UNUSED const struct memory_access *memory, struct relocation *out)
{
	struct encoding encoding = encoding_of(instruction);

	if (instruction->flow == FLOW_CALL ||
	    (instruction->flow == FLOW_JUMP && !instruction->indirect))
		return false;

	*out = (struct relocation){ .done_offset = instruction->size };
	append(out, instruction->bytes, instruction->size);
	if (encoding.is_rip_relative) {
		int32_t offset;

		if (!offset_between(slot_address + instruction->size, instruction->mention,
				    &offset))
			return false;
		memcpy(out->bytes + encoding.displacement_offset, &offset, sizeof offset);
	}
	append_jump(out, slot_address, instruction->address + instruction->size);
	return true;
}
