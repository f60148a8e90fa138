/* tracer/space/module.h: an image, as one address space maps it. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "tracer/space/semaphore.h"
#include "tracer/space/site.h"

struct image;

struct module {
	struct image *image;
	uint64_t bias; /* address in the process, less address as linked */
	struct range range;
	bool is_executable, is_interpreter, is_vdso;
	bool relocated; /* its code is ready to be called */
	bool matched;   /* the descriptions have been tried on it */
	bool hooked;    /* the tracer's own traps stand in it */
	struct site_list sites;
	struct map implementations;       /* what the resolvers of its IFUNCs have chosen */
	struct semaphore_list semaphores; /* those that its probes need */
	size_t raised_count; /* how many of those, from the first on, have been raised */
};

/* From its first instruction to its last, in the process. */
struct range module_code(const struct module *module);

/* What its file has for some addresses in the process, or NULL. */
const uint8_t *module_file_bytes(const struct module *module, uint64_t address, size_t size);

/* The function or variable of that name, by its address as linked; or 0. */
uint64_t module_linked_address(const struct module *module, const char *name);

/* The address in the process of a module's symbol, or 0. */
uint64_t module_symbol_address(const struct module *module, const char *name);
