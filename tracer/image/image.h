/* tracer/image/image.h: an ELF file, read once however many processes map it. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/arena.h"
#include "base/vector.h"

struct error;
struct mapping;
struct mappings;
struct notices;

/* It lasts as long as the tracer, so that its addresses can be named after its processes end. */
struct image {
	size_t index; /* in struct images */
	const char *path;
	const char *name; /* the base name, which is the module's name in probes */
	struct object *object;
	struct survey *survey;
	struct arena arena; /* for whatever lasts as long as it does */

	bool was_sought; /* debuginfod has been asked for its symbols */

	/* What the functions below work out when they are first called. */
	struct cfi *cfi;
	const struct objc_method *methods;
	size_t method_count;
	bool is_examined_for_jumps, conflicts_with_jumps;

	dev_t device;
	ino_t inode;
	struct timespec changed;
};

/* Every file met so far. */
struct images {
	VECTOR_FIELDS(struct image *);

	/*
	 * Called when a file has been opened with one of the last descriptors. It moves the file to
	 * a descriptor that can be spared, and returns that; or -1.
	 */
	int (*move_to_spare_descriptor)(struct images *images, int fd);
};

/* The image behind one of a thread's mappings. NULL, with no error, if that is no ELF file. */
struct error *image_of_mapping(struct images *images, pid_t tid, const struct mappings *all,
			       const struct mapping *mapping, struct image **out);

/* The same for a process that we do not hold, by the file alone. NULL if that cannot be opened. */
struct error *image_of_file(struct images *images, pid_t pid, const struct mapping *mapping,
			    struct image **out);

void images_deinit(struct images *images);

/* Its call frame information, for unwinding. */
struct cfi *image_cfi(struct image *image);

const struct objc_method *image_objc_methods(struct image *image, size_t *count);

/* Whether its code may use the register that jumps need: see jump_code_conflicts(). */
bool image_conflicts_with_jumps(struct image *image);

/* Passes on to the user what its reader found wrong with the file. */
void image_report_damage(struct notices *notices, struct image *image);
