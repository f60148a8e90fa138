/* symbols/segments.h: where the loader puts each part of an ELF file. */
#pragma once

#include "base/common.h"

struct object;

struct segment {
	struct range range; /* as linked, without the zeros that follow what the file holds */
	uint64_t file_offset;
	bool is_writable, is_executable;
};

/* Each loadable segment in turn; false past the last. */
bool object_loadable_segment(const struct object *object, size_t index, struct segment *out);

/* The bytes at an offset in the file, as a mapping shows them: zeros beyond its end. */
void object_read_file(const struct object *object, uint64_t offset, void *out, size_t size);
