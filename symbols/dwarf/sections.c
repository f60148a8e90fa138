/*
 * The sections of debug information, and what has to be done to them before libdw can read them.
 * The files are read with pread(), so each change is to our own copy.
 */
#include "symbols/dwarf/reader.h"

#include <gelf.h>
#include <zstd.h>

#include "base/text.h"
#include "symbols/cursor.h"

/* The next .debug_NAME, or .zdebug_NAME as old tools call one that they have compressed. */
static Elf_Scn *next_debug_section(Elf *elf, Elf_Scn *section, const char **name)
{
	size_t names;
	GElf_Shdr header;

	while (elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		*name = elf_strptr(elf, names, header.sh_name);
		if (*name &&
		    (text_starts_with(*name, ".debug_") || text_starts_with(*name, ".zdebug_"))) {
			*name = strchr(*name, '_') + 1;
			return section;
		}
	}
	return NULL;
}

static Elf_Scn *debug_section(Elf *elf, const char *wanted)
{
	const char *name;

	for (Elf_Scn *section = NULL; (section = next_debug_section(elf, section, &name));)
		if (text_equal(name, wanted))
			return section;
	return NULL;
}

bool sections_have_dwarf(Elf *elf)
{
	return debug_section(elf, "info");
}

bool sections_have_sound_strings(Dwarf *dwarf)
{
	const char *name;

	for (Elf_Scn *section = NULL;
	     (section = next_debug_section(dwarf_getelf(dwarf), section, &name));) {
		const Elf_Data *data =
			text_ends_with(name, "str") ? elf_getdata(section, NULL) : NULL;

		if (data && data->d_buf && data->d_size > 0 &&
		    ((const char *)data->d_buf)[data->d_size - 1] != '\0')
			return false;
	}
	return true;
}

/* --- zstd, which libelf knows only from 0.189 on, and then only if it was built with it --- */

enum {
	COMPRESSED_BY_ZSTD = 2,
	HIGHEST_RATIO = 1024, /* about that of zlib, so a small file cannot claim all our memory */
};

static bool expand_zstd(struct debug_info *info, Elf_Scn *section, uint64_t size)
{
	Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
	GElf_Shdr header;

	if (!raw || !data || raw->d_size < sizeof(Elf64_Chdr) ||
	    size / HIGHEST_RATIO > raw->d_size || !gelf_getshdr(section, &header))
		return false;

	void *bytes = malloc(size);
	if (!bytes || ZSTD_decompress(bytes, size, (const char *)raw->d_buf + sizeof(Elf64_Chdr),
				      raw->d_size - sizeof(Elf64_Chdr)) != size) {
		free(bytes);
		return false;
	}
	vector_push(&info->expanded_sections, bytes);
	*raw = *data = (Elf_Data){ bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1 };
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header.sh_size = size;
	return gelf_update_shdr(section, &header);
}

struct error *sections_expand(struct debug_info *info, Elf *elf)
{
	const char *name;
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; (section = next_debug_section(elf, section, &name));) {
		if (!gelf_getchdr(section, &header) || header.ch_type == ELFCOMPRESS_ZLIB ||
		    elf_compress(section, 0, 0) > 0)
			continue;
		if (header.ch_type != COMPRESSED_BY_ZSTD)
			return damaged(info, NULL, "it is compressed with neither zlib nor zstd");
		if (!expand_zstd(info, section, header.ch_size))
			return damaged(info, NULL, "zstd cannot decompress it");
	}
	return NULL;
}

/*
 * --- Lines of code that the linker has discarded ---
 *
 * A line table is a program that sets an address, and then steps on from it. Where --gc-sections
 * has dropped a function, that address is 0, and the steps of a long function lead on into code
 * that is there. libdw sorts all rows by address, after which the false ones cannot be told from
 * the true.
 */

static void move_if_discarded(const struct debug_info *info, struct cursor operand)
{
	const uint64_t nowhere = UINT64_C(1) << 62;
	void *place = (void *)operand.bytes;

	if (operand.left == sizeof nowhere &&
	    !address_is_code(info, cursor_unsigned(&operand, sizeof nowhere)))
		memcpy(place, &nowhere, sizeof nowhere);
}

static void mend_line_program(const struct debug_info *info, struct cursor program,
			      unsigned offset_size)
{
	uint64_t version = cursor_unsigned(&program, 2);

	cursor_take(&program, version >= 5 ? 2 : 0);

	struct cursor header = cursor_take(&program, cursor_unsigned(&program, offset_size));
	cursor_take(&header, version >= 4 ? 5 : 4);

	uint64_t first_special = cursor_unsigned(&header, 1);
	const uint8_t *operand_counts = cursor_take(&header, first_special - 1).bytes;
	while (!header.failed && program.left > 0 && !program.failed) {
		uint64_t opcode = cursor_unsigned(&program, 1);

		if (opcode == 0) {
			struct cursor extended = cursor_take(&program, cursor_uleb128(&program));

			if (cursor_unsigned(&extended, 1) == DW_LNE_set_address)
				move_if_discarded(info, extended);
		} else if (opcode == DW_LNS_fixed_advance_pc && opcode < first_special) {
			cursor_take(&program, 2);
		} else if (opcode < first_special) {
			for (unsigned i = 0; i < operand_counts[opcode - 1]; i++)
				cursor_uleb128(&program);
		}
	}
}

void sections_move_discarded_lines(const struct debug_info *info)
{
	Elf_Scn *section = debug_section(dwarf_getelf(info->dwarf), "line");
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf)
		return;
	for (struct cursor all = { .bytes = data->d_buf, .left = data->d_size };
	     all.left > 0 && !all.failed;) {
		uint64_t length = cursor_unsigned(&all, 4);
		bool is_wide = length == UINT32_MAX;

		mend_line_program(info,
				  cursor_take(&all, is_wide ? cursor_unsigned(&all, 8) : length),
				  is_wide ? 8 : 4);
	}
}
