/* tracer/space/site.h: an address at which a trap stands. */
#pragma once

#include "arch/arch.h"
#include "base/vector.h"

struct module;
struct space;

struct site {
	uint64_t address;
	struct module *module;
	bool has_probes; /* if not, it is there only for the tracer's own hooks */

	bool planted;
	bool is_logged;     /* its trap is in the undo log, where it stays while a jump hides it */
	bool jumps;         /* a jump stands here in place of the trap, so it is not planted */
	bool is_rewritable; /* its page is writable, so its instruction may change */
	bool is_being_stepped; /* and so its trap is out for the moment */
	uint8_t original[ARCH_LONGEST_TRAP];

	/* The displaced instruction, worked out at the first hit. */
	struct instruction instruction; /* its size is 0 until then */
	uint64_t slot;
};

struct site_list {
	VECTOR_FIELDS(struct site *);
};

/*
 * The site at an address as linked, made if it is new; NULL if the file has no code there. The
 * caller has made sure that an instruction starts there. Nothing is written until sites_plant().
 */
struct site *site_need(struct space *space, struct module *module, uint64_t linked_address);

/* The name of the function that the site is in, or "?". */
const char *site_function_name(const struct site *site);

/* Frees the sites of a module that is no longer mapped, and writes nothing. */
void sites_forget(struct space *space, struct module *module);

/* Gives a forked child's module the sites of its parent's. */
void sites_copy(struct space *space, struct module *module, const struct module *original);

/* The planted site at an address in the process, or NULL. */
struct site *site_at(const struct space *space, uint64_t address);

/* Puts the program's own bytes in place of our traps, in a copy of the code at an address. */
void sites_hide_traps(const struct space *space, uint64_t address, uint8_t *bytes, size_t size);

/* The instruction that the trap displaces, or NULL if it cannot be read. */
const struct instruction *site_instruction(struct space *space, struct site *site);

/* Reads the instruction again, and gives up its slot if the program has changed it. */
void site_reread_instruction(struct space *space, struct site *site);
