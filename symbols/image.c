/*
 * Objects that exist only in a process's memory.
 *
 * The loadable segments are copied back to their offsets in an anonymous file, which is then read
 * like any other. It is all done at once: later the process may be gone, or hold our traps.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "symbols/object_private.h"

enum { PIECE_SIZE = 64 * 1024 };

static const uint64_t largest_image = UINT64_C(4) << 30;

struct memory_image {
	struct image_reader reader;
	Elf64_Ehdr header;
	Elf64_Phdr *segments;
	uint64_t bias;
	int fd;
};

static struct error *read_headers(struct memory_image *image, uint64_t address)
{
	struct image_reader reader = image->reader;
	Elf64_Ehdr *header = &image->header;

	if (!reader.read(reader.context, address, header, sizeof *header) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phentsize != sizeof(Elf64_Phdr))
		return error_create("it does not start with a 64-bit ELF header");

	image->segments = xcalloc(header->e_phnum + 1, sizeof(Elf64_Phdr));
	if (!reader.read(reader.context, address + header->e_phoff, image->segments,
			 header->e_phnum * sizeof(Elf64_Phdr)))
		return error_create("its program headers are not mapped");

	for (const Elf64_Phdr *segment = image->segments;
	     segment < image->segments + header->e_phnum; segment++)
		if (segment->p_type == PT_LOAD) {
			image->bias = address - (segment->p_vaddr - segment->p_offset);
			break;
		}
	return NULL;
}

static struct error *store(const struct memory_image *image, uint64_t offset, const void *bytes,
			   size_t size)
{
	if (pwrite(image->fd, bytes, size, (off_t)offset) != (ssize_t)size)
		return error_from_errno("cannot keep a copy");
	return NULL;
}

static struct error *copy_segment(const struct memory_image *image, const Elf64_Phdr *segment)
{
	AUTO_FREE uint8_t *piece = xmalloc(PIECE_SIZE);

	if (segment->p_offset > largest_image || segment->p_filesz > largest_image)
		return error_create("a program header is damaged");

	for (uint64_t done = 0; done < segment->p_filesz; done += PIECE_SIZE) {
		size_t size = LESSER(PIECE_SIZE, segment->p_filesz - done);
		uint64_t address = image->bias + segment->p_vaddr + done;

		if (!image->reader.read(image->reader.context, address, piece, size))
			return error_create("part of it is not mapped");
		TRY(store(image, segment->p_offset + done, piece, size));
	}
	return NULL;
}

static struct error *rebuild_file(struct memory_image *image, uint64_t header_address)
{
	if (image->fd < 0)
		return error_from_errno("cannot keep a copy");

	TRY(read_headers(image, header_address));
	for (size_t i = 0; i < image->header.e_phnum; i++)
		if (image->segments[i].p_type == PT_LOAD)
			TRY(copy_segment(image, &image->segments[i]));

	/* Section headers are not loaded. */
	image->header.e_shoff = 0;
	image->header.e_shnum = 0;
	image->header.e_shstrndx = SHN_UNDEF;
	return store(image, 0, &image->header, sizeof image->header);
}

struct error *object_open_image(struct image_reader reader, uint64_t header_address,
				const char *path, const char *root, struct object **out)
{
	struct memory_image image = { .reader = reader, .fd = memfd_create("image", MFD_CLOEXEC) };
	struct error *error = rebuild_file(&image, header_address);

	free(image.segments);
	if (!error)
		return object_open_biased(image.fd, path, root, image.bias, out);

	close_at_scope_end(&image.fd);
	return error_wrap(error, "cannot read %s from memory", path);
}
