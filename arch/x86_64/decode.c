/* Where control goes after an instruction, and what kind of instruction it is. */
#include <string.h>

#include "arch/effect.h"
#include "arch/x86_64/encoding.h"

enum { CALL = 0xe8, JUMP = 0xe9, XBEGIN = 0xc7 };

static void branch(struct instruction *instruction, const struct encoding *encoding,
		   enum instruction_flow flow, bool conditional)
{
	instruction->flow = flow;
	instruction->conditional = conditional;
	instruction->target = instruction->address + encoding->size + (uint64_t)encoding->immediate;
}

/* Opcode 0xff: inc, dec, call, far call, jmp, far jmp, push. */
static bool classify_group_5(const struct encoding *encoding, struct instruction *out)
{
	out->indirect = encoding->extension == 2 || encoding->extension == 4;
	if (out->indirect)
		out->flow = encoding->extension == 2 ? FLOW_CALL : FLOW_JUMP;
	return encoding->extension != 3 && encoding->extension != 5 && encoding->extension != 7;
}

static bool classify_flow(const struct encoding *encoding, struct instruction *out)
{
	switch (encoding->opcode) {
	case 0x70 ... 0x7f:
	case MAP_0F + 0x80 ... MAP_0F + 0x8f:
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		branch(out, encoding, FLOW_JUMP, true);
		return true;
	case XBEGIN:
		if (encoding->extension == 7)
			branch(out, encoding, FLOW_JUMP, true);
		return encoding->extension == 0 || (encoding->extension == 7 && encoding->rm == 0);
	case CALL:
		branch(out, encoding, FLOW_CALL, false);
		return true;
	case JUMP:
	case 0xeb:
		branch(out, encoding, FLOW_JUMP, false);
		return true;
	case 0xc2:
	case 0xc3:
		out->flow = FLOW_RETURN;
		return true;
	case 0xff:
		return classify_group_5(encoding, out);
	case MAP_0F + 0x05:
		out->flow = FLOW_SYSCALL;
		return true;
	case 0xcc:          /* int3 */
	case 0xf1:          /* int1 */
	case 0xf4:          /* hlt */
	case MAP_0F + 0x0b: /* ud2 */
	case MAP_0F + 0xb9: /* ud1 */
	case MAP_0F + 0xff: /* ud0 */
		out->flow = FLOW_HALT;
		return true;
	case 0xca: /* far returns */
	case 0xcb:
	case 0xcf:
		return false;
	default:
		return true;
	}
}

static enum instruction_role role_of(const struct encoding *encoding)
{
	switch (encoding->opcode) {
	case 0x90:
		return encoding->rex & REX_B || encoding->prefixes & PREFIX_REPEAT ? ROLE_ORDINARY
										   : ROLE_PADDING;
	case 0xcc:
	case MAP_0F + 0x1f:
		return ROLE_PADDING;
	case 0x00: /* a pair of zeros is "add %al, (%rax)" */
		return encoding->size == 2 && encoding->in_memory ? ROLE_UNLIKELY : ROLE_ORDINARY;
	case 0x6c ... 0x6f: /* port I/O, which lower-case letters spell */
	case 0xe4 ... 0xe7:
	case 0xec ... 0xef:
	case 0x8c: /* segment registers */
	case 0x8e:
	case 0xc2: /* ret that pops arguments */
	case 0xc8: /* enter */
	case 0xd7: /* xlat */
	case 0xf1: /* int1 */
	case 0xfa: /* cli, sti */
	case 0xfb:
		return ROLE_UNLIKELY;
	default:
		return ROLE_ORDINARY;
	}
}

static void find_mention(const struct encoding *encoding, struct instruction *out)
{
	out->mention_is_absolute = !encoding->is_rip_relative;
	if (encoding->is_rip_relative)
		out->mention = out->address + encoding->size + (uint64_t)encoding->displacement;
	else if (encoding->opcode >= 0xb8 && encoding->opcode <= 0xbf)
		out->mention = (uint64_t)encoding->immediate;
	else
		out->mention = (uint64_t)encoding->displacement;
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
			struct instruction *out)
{
	struct encoding encoding;

	if (!encoding_parse(bytes, size, &encoding))
		return false;

	*out = (struct instruction){ .address = address,
				     .size = encoding.size,
				     .role = role_of(&encoding) };
	memcpy(out->bytes, bytes, encoding.size);
	find_mention(&encoding, out);
	return classify_flow(&encoding, out);
}

size_t instruction_seek_branch(const uint8_t *bytes, size_t size, size_t offset)
{
	while (offset < size && bytes[offset] != CALL && bytes[offset] != JUMP)
		offset++;
	return offset;
}
