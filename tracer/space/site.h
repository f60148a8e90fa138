/* tracer/space/site.h: an address at which a trap stands, and the reasons why it does. */
#pragma once

#include "arch/arch.h"
#include "base/vector.h"

struct hit;
struct module;
struct probe;
struct recipe;
struct space;
struct trigger;

/* At one site, triggers run in this order. */
enum trigger_order {
	ORDER_LANDING, /* an exception has just come to here */
	ORDER_RESUME,  /* a call has just returned to here */
	ORDER_HOOK,    /* the tracer's own business */
	ORDER_ENTRY,
	ORDER_INSTRUCTION,
	ORDER_EXIT,
};

/* Hooks run at every hit. The rest run once per instruction, and only where probes fire. */
struct trigger_kind {
	const char *name;
	enum trigger_order order;
	void (*run)(struct hit *hit, const struct trigger *trigger);

	/* How the target can do the same by itself, or why not. Without it the site never jumps. */
	const char *(*describe)(struct recipe *recipe);
};

/* A forked child gets a copy, so the data belongs to the image or the tracer, not to a process. */
struct trigger {
	const struct trigger_kind *kind;
	const struct probe *probe;
	const void *data;
};

static inline bool trigger_equal(const struct trigger *a, const struct trigger *b)
{
	return a->kind == b->kind && a->probe == b->probe && a->data == b->data;
}

struct site {
	uint64_t address;
	struct module *module;
	VECTOR(struct trigger) triggers;

	bool planted;
	bool is_rewritable;    /* its page is writable, so its instruction may change */
	bool is_being_stepped; /* and so its trap is out for the moment */
	uint8_t original[ARCH_LONGEST_TRAP];

	/* The displaced instruction, worked out at the first hit. */
	struct instruction instruction; /* its size is 0 until then */
	uint64_t slot;
	bool has_stalled; /* a step over it has had to wait for memory */

	/* For tracer/engine/jump/. */
	bool jumps; /* and so is not planted */
	uint32_t hits;
	const char *must_trap; /* why, once a jump has been tried and taken out */
};

struct site_list {
	VECTOR_FIELDS(struct site *);
};

/*
 * Adds a trigger at an address as linked, unless it is there already. The caller has made sure
 * that an instruction starts there. Nothing is written until sites_plant().
 */
void site_add_trigger(struct space *space, struct module *module, uint64_t linked_address,
		      struct trigger trigger);

/* The same at a function's first instruction, if the module has a function of that name. */
void site_add_trigger_by_name(struct space *space, struct module *module, const char *name,
			      struct trigger trigger);

/* The site may be NULL. */
bool site_has_trigger(const struct site *site, const struct trigger_kind *kind);

/* Whether any of its triggers is more than a hook. */
bool site_has_probes(const struct site *site);

/* For a message. */
const char *site_function_name(const struct site *site);

/* For a module that is no longer mapped. */
void sites_forget(struct space *space, struct module *module);

void sites_copy(struct space *space, struct module *module, const struct module *original);

/* The planted site at an address in the process, or NULL. */
struct site *site_at(const struct space *space, uint64_t address);

/* The instruction that the trap displaces, or NULL if it cannot be read. */
const struct instruction *site_instruction(struct space *space, struct site *site);

/* Has the instruction and its slot made anew if the program has changed it. */
void site_reread_instruction(struct space *space, struct site *site);
