/*
 * A mapping names a path, but the file there may have been deleted or replaced, or the path may
 * mean something else in the target's mount namespace. So each way to the file is tried, and
 * checked against the mapping. When none leads to it, its image is read from the target's memory.
 */
#include "tracer/image/image.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/jump.h"
#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "symbols/cfi.h"
#include "symbols/objc.h"
#include "symbols/object.h"
#include "tracer/image/survey.h"
#include "tracer/image/sweep.h"
#include "tracer/os/descriptors.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"

enum { COMPARED_BYTES = 1024 }; /* the headers and, as a rule, the build ID */

struct mapped_file {
	pid_t tid;
	const struct mapping *mapping;
	uint64_t header_address;
	uint8_t header[COMPARED_BYTES];
	size_t header_size; /* 0 if the memory has not been read */
};

/* The file's first page is mapped at or below any other. */
static bool read_header(struct mapped_file *file, const struct mappings *all)
{
	const struct mapping *first = file->mapping;

	while (first->file_offset != 0 || first->inode != file->mapping->inode) {
		if (first == all->items)
			return false;
		first--;
	}
	file->header_address = first->range.start;
	file->header_size =
		memory_copy_in(file->tid, file->header_address, file->header, sizeof file->header);
	return file->header_size >= sizeof(Elf64_Ehdr) &&
	       memcmp(file->header, ELFMAG, SELFMAG) == 0;
}

/* Stacked file systems can show one inode number in /proc and another to stat(). */
static bool is_mapped_file(const struct mapped_file *file, int fd, const struct stat *status,
			   bool by_name)
{
	uint8_t header[COMPARED_BYTES];
	ssize_t size = pread(fd, header, file->header_size, 0);

	if (status->st_ino != file->mapping->inode && (!by_name || file->mapping->deleted))
		return false;
	return file->header_size == 0 || (size > 0 && memcmp(header, file->header, size) == 0);
}

static int open_if_mapped(const struct mapped_file *file, const char *path, bool by_name,
			  struct stat *status)
{
	if (stat(path, status) < 0 || !S_ISREG(status->st_mode))
		return -1;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || is_mapped_file(file, fd, status, by_name))
		return fd;
	close(fd);
	return -1;
}

/* A file with no name, such as a memfd, may still be open in the process. */
static int open_by_descriptor(const struct mapped_file *file, struct stat *status)
{
	AUTO_VECTOR struct pid_list descriptors = { 0 };

	procfs_descriptors(file->tid, &descriptors);
	VECTOR_EACH(descriptor, &descriptors) {
		AUTO_FREE char *path = procfs_path(file->tid, "fd/%d", *descriptor);
		int fd = open_if_mapped(file, path, false, status);

		if (fd >= 0)
			return fd;
	}
	return -1;
}

static int open_mapped_file(const struct mapped_file *file, struct stat *status)
{
	const struct mapping *mapping = file->mapping;
	AUTO_FREE char *inside = procfs_path(file->tid, "root%s", mapping->path);
	AUTO_FREE char *executable = procfs_path(file->tid, "exe");
	AUTO_FREE char *for_root = procfs_path(file->tid, "map_files/%" PRIx64 "-%" PRIx64,
					       mapping->range.start, mapping->range.end);
	const struct {
		const char *path;
		bool by_name;
	} ways[] = { { executable, false },
		     { inside, true },
		     { mapping->path, true },
		     { for_root, false } };

	for (size_t i = 0; mapping->inode && i < COUNT_OF(ways); i++) {
		int fd = open_if_mapped(file, ways[i].path, ways[i].by_name, status);

		if (fd >= 0)
			return fd;
	}

	int fd = mapping->deleted ? open_by_descriptor(file, status) : -1;

	if (fd < 0)
		*status = (struct stat){ 0 };
	return fd;
}

static struct image *find_image(const struct images *images, const struct mapping *mapping,
				struct timespec changed)
{
	VECTOR_EACH(each, images) {
		struct image *image = *each;

		if (image->device == mapping->device && image->inode == mapping->inode &&
		    image->changed.tv_sec == changed.tv_sec &&
		    image->changed.tv_nsec == changed.tv_nsec &&
		    text_equal(image->path, mapping->path))
			return image;
	}
	return NULL;
}

static bool read_target(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct mapped_file *file = context;

	return memory_copy_in(file->tid, address, bytes, size) == size;
}

/* Takes over the descriptor, which is negative if there is no file. */
static struct error *open_object(struct mapped_file *file, int fd, struct object **out)
{
	AUTO_FREE char *root = procfs_path(file->tid, "root");
	struct image_reader reader = { read_target, file };

	if (fd >= 0)
		return object_open(fd, file->mapping->path, root, out);
	return object_open_image(reader, file->header_address, file->mapping->path, root, out);
}

static struct image *add_image(struct images *images, const struct mapping *mapping,
			       struct object *object, struct timespec changed)
{
	struct image *image = xmalloc(sizeof *image);

	*image = (struct image){
		.index = images->count,
		.object = object,
		.survey = survey_create(object),
		.device = mapping->device,
		.inode = mapping->inode,
		.changed = changed,
	};
	image->path = arena_strdup(&image->arena, mapping->path);
	image->name = path_basename(image->path);
	vector_push(images, image);
	return image;
}

static bool secure_descriptor(struct images *images, int *fd)
{
	if (*fd < 0 || descriptor_may_be_kept(*fd))
		return true;

	int moved = images->move_to_spare_descriptor(images, *fd);
	close(*fd);
	*fd = moved;
	errno = EMFILE;
	return moved >= 0;
}

static struct error *image_of(struct images *images, struct mapped_file *file, struct image **out)
{
	const struct mapping *mapping = file->mapping;
	struct object *object;
	struct stat status;
	int fd = open_mapped_file(file, &status);

	*out = find_image(images, mapping, status.st_ctim);
	if (*out || (fd < 0 && file->header_size == 0)) {
		close_at_scope_end(&fd);
		return NULL;
	}
	if (!secure_descriptor(images, &fd))
		return error_from_errno("cannot keep it open (see ulimit -Hn)");
	TRY(open_object(file, fd, &object));
	if (object_machine(object) == arch.elf_machine)
		*out = add_image(images, mapping, object, status.st_ctim);
	else
		object_close(object);
	return NULL;
}

struct error *image_of_mapping(struct images *images, pid_t tid, const struct mappings *all,
			       const struct mapping *mapping, struct image **out)
{
	struct mapped_file file = { .tid = tid, .mapping = mapping };

	*out = NULL;
	if (read_header(&file, all))
		return image_of(images, &file, out);

	/* The header may have been moved into anonymous memory along with the code. */
	if (!file.header_address)
		error_free(image_of(images, &file, out));
	return NULL;
}

struct error *image_of_file(struct images *images, pid_t pid, const struct mapping *mapping,
			    struct image **out)
{
	return image_of(images, &(struct mapped_file){ .tid = pid, .mapping = mapping }, out);
}

struct cfi *image_cfi(struct image *image)
{
	if (!image->cfi)
		image->cfi = cfi_create(image->object, frame_convention.register_count,
					frame_convention.sp);
	return image->cfi;
}

const struct objc_method *image_objc_methods(struct image *image, size_t *count)
{
	if (!image->methods)
		image->methods = objc_methods(image->object, &image->arena, &image->method_count);
	*count = image->method_count;
	return image->methods;
}

bool image_conflicts_with_jumps(struct image *image)
{
	AUTO_PIECES struct pieces pieces = { .object = image->object };

	while (!image->is_examined_for_jumps && !image->conflicts_with_jumps &&
	       pieces_next(&pieces))
		image->conflicts_with_jumps =
			jump_code_conflicts(pieces.bytes, pieces.size_with_overlap);
	image->is_examined_for_jumps = true;
	return image->conflicts_with_jumps;
}

static void image_destroy(struct image *image)
{
	cfi_destroy(image->cfi);
	survey_destroy(image->survey);
	object_close(image->object);
	arena_deinit(&image->arena);
	free(image);
}

void images_deinit(struct images *images)
{
	VECTOR_EACH(image, images)
		image_destroy(*image);
	vector_deinit(images);
}

void image_report_damage(struct notices *notices, struct image *image)
{
	for (struct error *complaint; (complaint = object_take_complaint(image->object));) {
		notice(notices, "%s", complaint->message);
		error_free(complaint);
	}
}
