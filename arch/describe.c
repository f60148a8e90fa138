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

struct decoder {
	bool is_open;
	csh capstone;
};

struct decoder *decoder_create(void)
{
	return xcalloc(1, sizeof(struct decoder));
}

void decoder_destroy(struct decoder *decoder)
{
	if (decoder && decoder->is_open)
		cs_close(&decoder->capstone);
	free(decoder);
}

static bool open_capstone(struct decoder *decoder)
{
	if (!decoder->is_open &&
	    cs_open(arch.capstone_arch, arch.capstone_mode, &decoder->capstone) == CS_ERR_OK) {
		decoder->is_open = true;
		cs_option(decoder->capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	}
	return decoder->is_open;
}

void decoder_describe(struct decoder *decoder, const struct instruction *instruction,
		      struct buffer *out)
{
	cs_insn *text = NULL;

	if (open_capstone(decoder) &&
	    cs_disasm(decoder->capstone, instruction->bytes, instruction->size,
		      instruction->address, 1, &text)) {
		buffer_printf(out, "%s%s%s", text->mnemonic, *text->op_str ? " " : "",
			      text->op_str);
		cs_free(text, 1);
		return;
	}
	for (size_t i = 0; i < instruction->size; i++)
		buffer_printf(out, "%s0x%02x", i ? ", " : ".byte ", instruction->bytes[i]);
}
