/*
 * tracer/image/arrivals.h: the addresses in a file's code at which control may arrive from afar.
 *
 * The set errs on one side only: it holds many addresses that nothing leads to.
 */
#pragma once

#include "symbols/object.h"

/* One bit for each byte of code. It is zeroed until arrivals_find() has run. */
struct arrivals {
	struct range code;
	uint8_t *bits;
};

void arrivals_find(struct arrivals *arrivals, struct object *object);
void arrivals_deinit(struct arrivals *arrivals);

bool arrivals_include(const struct arrivals *arrivals, uint64_t address);
