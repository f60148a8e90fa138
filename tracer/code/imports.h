/* tracer/code/imports.h: finding where a file calls functions through its GOT. */
#pragma once

#include "tracer/code/survey.h"

struct import_sites {
	VECTOR_FIELDS(struct import_site);
};

void import_sites_find(struct object *object, struct import_sites *out);
