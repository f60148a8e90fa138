/* tracer/probe/trigger.h: what happens at a site. A trigger fires a probe or runs a hook. */
#pragma once

#include "tracer/space/site.h"

struct hit;
struct probe;
struct recipe;
struct resumption;
struct thread;
struct trigger;

/* At one site, triggers run in this order. */
enum trigger_order {
	ORDER_LANDING, /* an exception has just come to here */
	ORDER_RESUME,  /* a call has just returned to here */
	ORDER_HOOK,    /* the tracer's own business */
	ORDER_ENTRY,   /* a call begins here, unless the thread has come by a loop */
	ORDER_INSTRUCTION,
	ORDER_EXIT,
};

/* Hooks run at every hit. The rest run once per instruction, and only where probes fire. */
struct trigger_kind {
	const char *name;
	enum trigger_order order;
	void (*run)(struct hit *hit, const struct trigger *trigger);

	/*
	 * Describes how the agent can do the same, or says why not. If NULL, the site stays a trap.
	 */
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

struct trigger_list {
	VECTOR_FIELDS(struct trigger);
};

/* What this layer adds to a site. */
struct probe_site {
	struct site site;
	struct trigger_list triggers; /* in the order in which they run */
};

static inline struct trigger_list *site_triggers(const struct site *site)
{
	return &CONTAINER_OF(site, struct probe_site, site)->triggers;
}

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

/* Whether a thread that loops back to the site has nothing to do there. */
bool site_has_only_entries(const struct site *site);

/*
 * Runs the site's triggers from one on, for a thread whose pc is on it. If the first has begun in
 * the target, `resumption` says where it goes on. False if the thread is not to pass the site:
 * it stays there, or override() has sent it back to its caller.
 */
bool triggers_run(struct thread *thread, struct site *site, size_t first,
		  const struct resumption *resumption);
