/* tracer/image/image.h: an ELF file, read once however many processes map it. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/arena.h"

struct error;
struct mapping;
struct mappings;
struct tracer;

/* It lasts as long as the tracer, so that its addresses can be named after its processes end. */
struct image {
	size_t index; /* in tracer->images */
	const char *path;
	const char *name; /* the base name, which is the module's name in probes */
	struct object *object;
	struct survey *survey;
	struct arena arena; /* for whatever lasts as long as it does */

	/* Worked out when first needed. */
	struct cfi *cfi;
	struct usdt_site **usdt_sites; /* one for each note */
	const struct objc_method *methods;
	size_t method_count;
	bool is_examined_for_jumps, forbids_jumps;
	bool was_sought; /* debuginfod has been asked for its symbols */

	dev_t device;
	ino_t inode;
	struct timespec changed;
};

/* The image behind one of a thread's mappings. NULL, with no error, if that is no ELF file. */
struct error *image_of_mapping(struct tracer *tracer, pid_t tid, const struct mappings *all,
			       const struct mapping *mapping, struct image **out);

/* The same for a process that we do not hold, by the file alone. NULL if that cannot be opened. */
struct error *image_of_file(struct tracer *tracer, pid_t pid, const struct mapping *mapping,
			    struct image **out);

void image_destroy(struct image *image);

/* Passes on to the user what its reader found wrong with the file. */
void image_report_damage(struct tracer *tracer, struct image *image);
