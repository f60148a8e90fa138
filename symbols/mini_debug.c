/*
 * MiniDebugInfo. Fedora and its kin strip their files, but leave in the section .gnu_debugdata a
 * small ELF file, compressed with xz, that holds the symbols of the functions that are not
 * exported.
 */
#include <lzma.h>

#include "symbols/object_private.h"

/* A few hostile kilobytes could otherwise unpack to fill the memory. */
enum { LARGEST_MIB = 256, PIECE = 64 * 1024 };

static const char *unpack(const Elf_Data *packed, struct buffer *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, LARGEST_MIB << 20, 0);

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (status == LZMA_OK && out->length < LARGEST_MIB << 20) {
		uint8_t piece[PIECE];

		stream.next_out = piece;
		stream.avail_out = sizeof piece;
		status = lzma_code(&stream, LZMA_FINISH);
		buffer_append(out, piece, sizeof piece - stream.avail_out);
	}
	lzma_end(&stream);
	if (status == LZMA_OK || status == LZMA_MEMLIMIT_ERROR)
		return "it is too large";
	return status == LZMA_STREAM_END ? NULL : "it is damaged, or not compressed with xz";
}

static const char *open_section(Elf_Scn *section, struct mini_debug *out)
{
	const Elf_Data *packed = elf_rawdata(section, NULL);
	const char *refusal = packed && packed->d_buf ? unpack(packed, &out->bytes) : "it is empty";

	if (refusal)
		return refusal;
	out->elf = elf_memory(out->bytes.bytes, out->bytes.length);
	return gelf_getclass(out->elf) == ELFCLASS64 ? NULL : "it holds no 64-bit ELF file";
}

Elf *mini_debug_elf(struct object *object)
{
	struct mini_debug *mini = &object->mini_debug;
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(object->file.elf, ".gnu_debugdata", &header);
	const char *refusal = section && !mini->elf ? open_section(section, mini) : NULL;

	if (refusal) {
		object_complain(object, "the symbols in .gnu_debugdata are not used: %s", refusal);
		mini_debug_close(mini);
	}
	return mini->elf;
}

void mini_debug_close(struct mini_debug *mini)
{
	elf_end(mini->elf);
	buffer_deinit(&mini->bytes);
	*mini = (struct mini_debug){ 0 };
}
