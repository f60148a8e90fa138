#include "symbols/segments.h"

#include <string.h>

#include "symbols/contents.h"
#include "symbols/object_private.h"

bool object_loadable_segment(const struct object *object, size_t index, struct segment *out)
{
	if (index >= object->segments.count)
		return false;

	const GElf_Phdr *header = &object->segments.items[index];
	*out = (struct segment){
		.range = { header->p_vaddr, header->p_vaddr + header->p_filesz },
		.file_offset = header->p_offset,
		.is_writable = header->p_flags & PF_W,
		.is_executable = header->p_flags & PF_X,
	};
	return true;
}

void object_read_file(const struct object *object, uint64_t offset, void *out, size_t size)
{
	uint64_t file_size = contents_size(object->contents);

	memset(out, 0, size);
	if (offset < file_size)
		contents_copy(object->contents, offset, LESSER(size, file_size - offset), out);
}
