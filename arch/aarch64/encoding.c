#include "arch/aarch64/encoding.h"

#include <string.h>

struct pattern {
	uint32_t mask, bits;
	enum encoding_form form;
};

/* In each group, the first row that fits decides. The last fits all. */

static const struct pattern reserved[] = {
	{ 0xffff0000, 0x00000000, FORM_HALT },
	{ 0xffa0f800, 0x04205000, FORM_WRITES_SP_OR_REGISTER }, /* addvl */
	{ 0x1e000000, 0x04000000, FORM_WRITES_REGISTER },       /* some of SVE does */
	{ 0x9e000000, 0x80000000, FORM_OTHER },                 /* SME */
	{ 0, 0, FORM_UNALLOCATED },
};

static const struct pattern with_immediate[] = {
	{ 0x1f000000, 0x10000000, FORM_ADDRESS },
	{ 0x1f800000, 0x11000000, FORM_ADD_IMMEDIATE },
	{ 0x1f800000, 0x12800000, FORM_MOVE_WIDE },
	{ 0x1f800000, 0x13000000, FORM_BIT_FIELD },
	{ 0x7f800000, 0x72000000, FORM_WRITES_REGISTER }, /* ands */
	{ 0x1f800000, 0x13800000, FORM_WRITES_REGISTER }, /* extr */
	{ 0, 0, FORM_WRITES_SP_OR_REGISTER },
};

static const struct pattern branches[] = {
	{ 0x7c000000, 0x14000000, FORM_BRANCH },
	{ 0xff000000, 0x54000000, FORM_BRANCH_CONDITION },
	{ 0x7e000000, 0x34000000, FORM_BRANCH_ZERO },
	{ 0x7e000000, 0x36000000, FORM_BRANCH_BIT },
	{ 0xfe9ff000, 0xd61f0000, FORM_BRANCH_REGISTER },
	{ 0xffe0001f, 0xd4000001, FORM_SYSCALL },
	{ 0xff000000, 0xd4000000, FORM_HALT },
	{ 0xffffffff, 0xd503201f, FORM_NOP },
	{ 0xffffff3f, 0xd503241f, FORM_LANDING_PAD },
	{ 0xffe00000, 0xd5200000, FORM_READ_SYSTEM },
	{ 0xff800000, 0xd5000000, FORM_OTHER },
	{ 0, 0, FORM_UNALLOCATED },
};

static const struct pattern transfers[] = {
	{ 0x3b000000, 0x39000000, FORM_TRANSFER_OFFSET },
	{ 0x3a000000, 0x28000000, FORM_PAIR },
	{ 0x3b200000, 0x38000000, FORM_TRANSFER_SMALL },
	{ 0x3b200c00, 0x38200800, FORM_TRANSFER_INDEXED },
	{ 0x3b000000, 0x18000000, FORM_LOAD_LITERAL },
	{ 0x3fa00000, 0x08000000, FORM_EXCLUSIVE },
	{ 0xbfa00000, 0x88200000, FORM_EXCLUSIVE }, /* of a pair */
	{ 0, 0, FORM_TRANSFER_OTHER },
};

static const struct pattern with_registers[] = {
	{ 0x7fe0ffe0, 0x2a0003e0, FORM_MOVE_REGISTER },
	{ 0x7fe00000, 0x0b000000, FORM_ADD_SHIFTED },
	{ 0x7fe00000, 0x0b200000, FORM_ADD_EXTENDED },
	{ 0xff000000, 0xcb000000, FORM_SUBTRACT },
	{ 0x7fe00000, 0x4b200000, FORM_WRITES_SP_OR_REGISTER }, /* the same in 32 bits */
	{ 0x1fe00000, 0x1a400000, FORM_OTHER },                 /* ccmp */
	{ 0, 0, FORM_WRITES_REGISTER },
};

static const struct pattern with_vectors[] = {
	{ 0x5f20fc00, 0x1e200000, FORM_WRITES_REGISTER }, /* to and from integers */
	{ 0x5f200000, 0x1e000000, FORM_WRITES_REGISTER }, /* to and from fixed point */
	{ 0xbfe0ec00, 0x0e002c00, FORM_WRITES_REGISTER }, /* smov, umov */
	{ 0, 0, FORM_OTHER },
};

enum encoding_form form_of(uint32_t code)
{
	static const struct pattern *const groups[16] = {
		reserved,       reserved,       reserved,  reserved,
		transfers,      with_registers, transfers, with_vectors,
		with_immediate, with_immediate, branches,  branches,
		transfers,      with_registers, transfers, with_vectors,
	};
	const struct pattern *pattern = groups[field(code, 25, 4)];

	while ((code & pattern->mask) != pattern->bits)
		pattern++;
	return pattern->form;
}

uint32_t code_of(const struct instruction *instruction)
{
	uint32_t code;

	memcpy(&code, instruction->bytes, sizeof code);
	return code;
}

uint64_t relative_address(uint32_t code, uint64_t pc)
{
	enum { ADRP_PAGE = 4096 }; /* whatever the size of the kernel's pages */
	uint64_t offset = signed_field(code, 5, 19) * 4;

	if (form_of(code) == FORM_LOAD_LITERAL)
		return pc + offset;
	offset += field(code, 29, 2);
	return bit(code, 31) ? align_down(pc, ADRP_PAGE) + offset * ADRP_PAGE : pc + offset;
}

uint64_t added_immediate(uint32_t code)
{
	uint64_t immediate = field(code, 10, 12) << (bit(code, 22) ? 12 : 0);

	return bit(code, 30) ? -immediate : immediate;
}

uint64_t moved_wide(uint32_t code, uint64_t old)
{
	unsigned shift = 16 * field(code, 21, 2);
	uint64_t piece = (uint64_t)field(code, 5, 16) << shift;

	if (bit(code, 29))
		return (old & ~(UINT64_C(0xffff) << shift)) | piece;
	return bit(code, 30) ? piece : ~piece;
}

int literal_size(uint32_t code)
{
	static const int8_t sizes[2][4] = { { 4, 8, -4, 0 }, { 4, 8, 16, 0 } };

	return sizes[is_vector(code)][field(code, 30, 2)];
}

uint64_t pair_offset(uint32_t code)
{
	unsigned scale = 2 + (is_vector(code) ? field(code, 30, 2) : bit(code, 31));

	return signed_field(code, 15, 7) << scale;
}
