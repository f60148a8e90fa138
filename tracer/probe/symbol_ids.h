/* tracer/probe/symbol_ids.h: numbers for addresses, which can be named when their target is gone.
 */
#pragma once

#include "dlang/runtime/firing.h"

struct module;
struct symbol_id_name;
struct symbol_ids;
struct space;
struct probes;
struct thread;

struct symbol_ids *symbol_ids_create(struct probes *probes);
void symbol_ids_destroy(struct symbol_ids *symbol_ids);

/* The module at an address of a stopped thread, also one that was mapped unseen; or NULL. */
struct module *symbol_ids_module_at(struct thread *thread, uint64_t address);

/* The space may be NULL. */
uint64_t symbol_ids_intern(struct symbol_ids *symbol_ids, const struct space *space,
			   uint64_t address, enum symbol_precision precision);

/* A symbol_id_namer; the context is the places. */
void symbol_ids_name(void *symbol_ids, uint64_t place, struct symbol_id_name *out);
const struct symbol_id_source *symbol_ids_sources(void *symbol_ids, uint64_t place, size_t *count);
