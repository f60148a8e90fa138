/* symbols/object_elf.h: the files behind an object, for the readers inside symbols/. */
#pragma once

#include <libelf.h>

#include "symbols/object.h"

/* As given when it was opened. */
const char *object_path(const struct object *object);
const char *object_root(const struct object *object);

/* In lower-case hexadecimal, or NULL if it has none. */
const char *object_build_id(const struct object *object);

/* The handles read with pread(), never through a mapping, and live as long as the object. */
Elf *object_elf(const struct object *object);

/* Its separate debug file, looked for on the first call. NULL if there is none. */
Elf *object_debug_elf(struct object *object);
const char *object_debug_path(struct object *object);

/*
 * Gives a debug file to an object that has none, if their build-ids agree. Takes over `fd` either
 * way. Later symbol look-ups see its symbols too, and earlier results stay valid.
 */
struct error *object_adopt_debug_file(struct object *object, int fd, const char *path);
