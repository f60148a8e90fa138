/*
 * Separate debug files, looked for where gdb looks: by build-id, then by .gnu_debuglink.
 *
 * One from another build would put traps in the middle of instructions, so a file is taken only if
 * its build-id, or for want of one its checksum, is the one that the object names.
 */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/object_private.h"

#define DEBUG_FOLDER "/usr/lib/debug"

static bool has_checksum(int fd, uint32_t wanted)
{
	uint8_t piece[16 * 1024];
	uLong sum = 0;
	ssize_t count;

	for (off_t offset = 0; (count = pread(fd, piece, sizeof piece, offset)) > 0;
	     offset += count)
		sum = crc32(sum, piece, (uInt)count);
	return count == 0 && sum == wanted;
}

static bool belongs_to(struct object *object, const struct elf_file *file)
{
	const char *build_id = elf_file_build_id(file->elf, &object->arena);
	GElf_Word checksum;

	if (build_id && object->build_id)
		return text_equal(build_id, object->build_id);
	return dwelf_elf_gnu_debuglink(object->file.elf, &checksum) &&
	       has_checksum(file->fd, checksum);
}

static struct error *accept_debug_file(struct object *object, int fd, const char *path)
{
	struct elf_file file;

	TRY(error_wrap(elf_file_open(fd, &file), "the debug file %s is not used", path));
	if (!belongs_to(object, &file)) {
		elf_file_close(&file);
		return error_create("the debug file %s is not used: it is from another build",
				    path);
	}
	object->debug = file;
	object->debug_path = arena_strdup(&object->arena, path);
	return NULL;
}

/* A debug link may give the object's own name, and a hostile one that of a FIFO or a device. */
static bool is_another_regular_file(const struct object *object, const char *path)
{
	struct stat own;
	struct stat other;

	return stat(path, &other) == 0 && S_ISREG(other.st_mode) &&
	       fstat(object->file.fd, &own) == 0 &&
	       (own.st_dev != other.st_dev || own.st_ino != other.st_ino);
}

/* Why the first file that was found would not do is left in *rejection. */
static void try_path(struct object *object, const char *path, struct error **rejection)
{
	if (object->debug.elf || !is_another_regular_file(object, path))
		return;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct error *error = fd < 0 ? error_from_errno("cannot open the debug file %s", path)
				     : accept_debug_file(object, fd, path);
	if (*rejection)
		error_free(error);
	else
		*rejection = error;
}

static void search_under(struct object *object, const char *root, struct error **rejection)
{
	static const struct {
		const char *before_folder, *after_folder;
	} link_places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };

	if (object->build_id) {
		AUTO_FREE char *path = xasprintf("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root,
						 object->build_id, object->build_id + 2);
		try_path(object, path, rejection);
	}

	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(object->file.elf, &checksum);
	int folder_length = (int)(path_basename(object->path) - object->path);

	for (size_t i = 0; link && i < COUNT_OF(link_places); i++) {
		AUTO_FREE char *path =
			xasprintf("%s%s%.*s%s%s", root, link_places[i].before_folder, folder_length,
				  object->path, link_places[i].after_folder, path_basename(link));
		try_path(object, path, rejection);
	}
}

Elf *object_debug_elf(struct object *object)
{
	AUTO_ERROR struct error *rejection = NULL;

	if (object->debug_is_sought)
		return object->debug.elf;

	object->debug_is_sought = true;
	search_under(object, text_equal(object->root, "/") ? "" : object->root, &rejection);
	search_under(object, "", &rejection);
	if (rejection && !object->debug.elf)
		object_complain(object, "%s", rejection->message);
	return object->debug.elf;
}

const char *object_debug_path(struct object *object)
{
	return object_debug_elf(object) ? object->debug_path : NULL;
}

struct error *object_adopt_debug_file(struct object *object, int fd, const char *path)
{
	if (object_debug_elf(object)) {
		close(fd);
		return error_create("%s already has a debug file", object->path);
	}
	TRY(accept_debug_file(object, fd, path));
	object->symbols.is_read = false;
	map_deinit(&object->sections);
	return NULL;
}
