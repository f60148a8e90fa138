/* tests/unit/support/objects.h: ELF files for the tests of symbols/ and tracer/image/. */
#pragma once

#include "base/buffer.h"
#include "symbols/object.h"

/* These fail the test if they cannot do it. A name like "chain" is that of a built target. */
struct object *open_object(const char *name);
void read_object_file(const char *name, struct buffer *out);
const struct symbol *symbol_named(struct object *object, const char *name);

/* The path of a library, as the dynamic linker finds it. The caller frees it. */
char *library_path(const char *soname);

struct error *open_bytes(const void *bytes, size_t size, struct object **out);

/* Asks everything of the object and of its survey, for no other end than to survive it. */
void exercise_object(struct object *object);

void close_object_at_scope_end(struct object **object);

#define AUTO_OBJECT __attribute__((cleanup(close_object_at_scope_end)))

/* The same numbers in every run. */
uint64_t next_random(uint64_t *state);
