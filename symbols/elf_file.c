/* What an object and its debug file have in common: a libelf handle, sections and a build-id. */
#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "symbols/object_private.h"

static struct error *check_format(Elf *elf)
{
	if (!elf)
		return error_create("it is damaged (%s)", elf_errmsg(-1));

	const char *identity = elf_getident(elf, NULL);
	if (elf_kind(elf) != ELF_K_ELF || !identity)
		return error_create("it is not an ELF file");
	if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB)
		return error_create("it is not a 64-bit little-endian ELF file");
	return NULL;
}

struct error *elf_file_open(int fd, struct elf_file *out)
{
	elf_version(EV_CURRENT);

	/* Not ELF_C_READ_MMAP: see contents.c. */
	*out = (struct elf_file){ fd, elf_begin(fd, ELF_C_READ, NULL) };

	struct error *error = check_format(out->elf);
	if (error) {
		elf_end(out->elf);
		close(fd);
		out->elf = NULL;
	}
	return error;
}

void elf_file_close(struct elf_file *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close(file->fd);
	file->elf = NULL;
}

Elf_Scn *elf_file_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names) < 0)
		return NULL;

	for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
	     section = elf_nextscn(elf, section)) {
		if (!gelf_getshdr(section, header))
			continue;

		const char *found = elf_strptr(elf, names, header->sh_name);
		if (found && text_equal(found, name))
			return section;
	}
	return NULL;
}

const char *elf_file_build_id(Elf *elf, struct arena *arena)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	AUTO_BUFFER struct buffer text = { 0 };

	if (size < 2)
		return NULL;
	for (ssize_t i = 0; i < size; i++)
		buffer_printf(&text, "%02x", ((const uint8_t *)bytes)[i]);
	return arena_strdup(arena, buffer_text(&text));
}
