/* tracer/probe/symbol_ids.h: numbers for addresses, which can be named after their process ends. */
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

/* The module at an address, or NULL. It looks in /proc for one that we have not heard of yet. */
struct module *symbol_ids_module_at(struct thread *thread, uint64_t address);

/* The symbol ID of an address. With a NULL space, the address is in no module. */
uint64_t symbol_ids_intern(struct symbol_ids *symbol_ids, const struct space *space,
			   uint64_t address, enum symbol_precision precision);

/* Whether the ID is made of an address in no module, so that the next address has the next ID. */
bool symbol_id_is_address(uint64_t id);

/* The symbol ID of a native frame of the thread's stack. */
uint64_t symbol_ids_of_frame(struct thread *thread, uint64_t pc, bool is_return_address);

/* That of a script's frame. The file may be "" and the line 0. */
uint64_t symbol_ids_intern_script(struct symbol_ids *symbol_ids, const char *function,
				  const char *file, unsigned line);

/* These two make a struct symbol_id_namer, whose context is the struct symbol_ids. */
void symbol_ids_name(void *symbol_ids, uint64_t id, struct symbol_id_name *out);
const struct symbol_id_source *symbol_ids_sources(void *symbol_ids, uint64_t id, size_t *count);
