/* symbols/contents.h: a file's bytes, read when first needed and then kept. */
#pragma once

#include "base/common.h"

struct contents;
struct error;

/* Borrows `fd`, which must be a regular file's. */
struct error *contents_open(int fd, struct contents **out);
void contents_close(struct contents *contents);

uint64_t contents_size(const struct contents *contents);

/* Whether a read has found the file shorter than it was. */
bool contents_have_shrunk(const struct contents *contents);

/* These fail beyond the end of the file, wherever that is by now. */
const uint8_t *contents_view(struct contents *contents, uint64_t offset, uint64_t size);
bool contents_copy(struct contents *contents, uint64_t offset, uint64_t size, void *out);
