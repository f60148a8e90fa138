/* tracer/firing/places.h: numbers for target addresses that can be named when the target is gone.
 */
#pragma once

#include "dlang/runtime/firing.h"

struct place_name;
struct places;
struct space;

struct places *places_create(void);
void places_destroy(struct places *places);

/* The space may be NULL. */
uint64_t places_intern(struct places *places, const struct space *space, uint64_t address,
		       enum place_precision precision);

/* A place_namer; the context is the places. */
void places_name(void *places, uint64_t place, struct place_name *out);
