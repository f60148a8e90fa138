/*
 * A mapping would be simpler, but touching one after its file has been truncated raises SIGBUS,
 * and rebuilding a program while it is traced does just that. So chunks are read into a block as
 * large as the file, whose other pages are never touched and cost nothing.
 */
#include "symbols/contents.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"

enum { CHUNK_SIZE = 16 * 1024 };

struct contents {
	int fd;
	uint64_t size;
	uint8_t *bytes;
	bool *chunk_is_read;
	bool have_shrunk;
};

struct error *contents_open(int fd, struct contents **out)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_from_errno("cannot examine it");
	if (!S_ISREG(status.st_mode))
		return error_create("it is not a regular file");

	uint64_t size = (uint64_t)status.st_size;
	uint8_t *bytes = calloc(size + 1, 1);
	if (!bytes)
		return error_create("it is too large to read");

	*out = xmalloc(sizeof **out);
	**out = (struct contents){ .fd = fd,
				   .size = size,
				   .bytes = bytes,
				   .chunk_is_read = xcalloc(size / CHUNK_SIZE + 1, sizeof(bool)) };
	return NULL;
}

void contents_close(struct contents *contents)
{
	if (!contents)
		return;
	free(contents->bytes);
	free(contents->chunk_is_read);
	free(contents);
}

uint64_t contents_size(const struct contents *contents)
{
	return contents->size;
}

bool contents_have_shrunk(const struct contents *contents)
{
	return contents->have_shrunk;
}

bool contents_copy(struct contents *contents, uint64_t offset, uint64_t size, void *out)
{
	for (uint64_t done = 0; done < size;) {
		ssize_t count = pread(contents->fd, (char *)out + done, size - done,
				      (off_t)(offset + done));

		contents->have_shrunk |= count == 0;
		if (count > 0)
			done += (uint64_t)count;
		else if (count == 0 || errno != EINTR)
			return false;
	}
	return true;
}

static bool read_chunk(struct contents *contents, uint64_t chunk)
{
	uint64_t offset = chunk * CHUNK_SIZE;
	uint64_t size = LESSER(CHUNK_SIZE, contents->size - offset);

	contents->chunk_is_read[chunk] =
		contents_copy(contents, offset, size, contents->bytes + offset);
	return contents->chunk_is_read[chunk];
}

const uint8_t *contents_view(struct contents *contents, uint64_t offset, uint64_t size)
{
	if (offset > contents->size || size > contents->size - offset)
		return NULL;

	for (uint64_t chunk = offset / CHUNK_SIZE; chunk * CHUNK_SIZE < offset + size; chunk++)
		if (!contents->chunk_is_read[chunk] && !read_chunk(contents, chunk))
			return NULL;
	return contents->bytes + offset;
}
