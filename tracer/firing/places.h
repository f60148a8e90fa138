/* tracer/firing/places.h: numbers for addresses, which can be named when their target is gone. */
#pragma once

#include "dlang/runtime/firing.h"

struct module;
struct place_name;
struct places;
struct space;
struct tracer;
struct thread;

struct places *places_create(struct tracer *tracer);
void places_destroy(struct places *places);

/* The module at an address of a stopped thread, also one that was mapped unseen; or NULL. */
struct module *places_module_at(struct thread *thread, uint64_t address);

/* The space may be NULL. */
uint64_t places_intern(struct places *places, const struct space *space, uint64_t address,
		       enum place_precision precision);

/* A place_namer; the context is the places. */
void places_name(void *places, uint64_t place, struct place_name *out);
const struct place_source *places_sources(void *places, uint64_t place, size_t *count);
