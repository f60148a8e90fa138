/* tracer/image/imports.h: finding where a file calls functions through its GOT. */
#pragma once

#include "tracer/image/survey.h"

struct import_sites {
	VECTOR_FIELDS(struct import_site);
};

void import_sites_find(struct object *object, struct import_sites *out);

/* An entry of the procedure linkage table (PLT): a few instructions that jump through the GOT. */
struct import_stub {
	struct range range;
	uint64_t departure; /* its jump, or with retpolines the load before that */
	const char *name;
};

struct import_stubs {
	VECTOR_FIELDS(struct import_stub);
};

void import_stubs_find(struct object *object, struct import_stubs *out);

/* Whether an address is in a section of stubs. */
bool import_is_in_plt(struct object *object, uint64_t address);
