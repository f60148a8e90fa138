/*
 * Instructions as text, from capstone.
 *
 * Each arch folder decodes for itself what the tracer depends on. capstone formats every
 * instruction that it decodes, which makes it too slow for surveying whole libraries, and its
 * version 4 does not know some that are in malloc and strlen.
 */
#include <capstone/capstone.h>

#include "arch/arch.h"
#include "base/buffer.h"

static bool describe_with(csh capstone, const struct instruction *instruction, struct buffer *out)
{
	cs_insn *text = NULL;

	cs_option(capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	if (!cs_disasm(capstone, instruction->bytes, instruction->size, instruction->address, 1,
		       &text))
		return false;
	buffer_printf(out, "%s%s%s", text->mnemonic, *text->op_str ? " " : "", text->op_str);
	cs_free(text, 1);
	return true;
}

void instruction_describe(const struct instruction *instruction, struct buffer *out)
{
	bool is_described = false;
	csh capstone;

	if (cs_open(arch.capstone_arch, arch.capstone_mode, &capstone) == CS_ERR_OK) {
		is_described = describe_with(capstone, instruction, out);
		cs_close(&capstone);
	}
	for (size_t i = 0; !is_described && i < instruction->size; i++)
		buffer_printf(out, "%s0x%02x", i ? ", " : ".byte ", instruction->bytes[i]);
}
