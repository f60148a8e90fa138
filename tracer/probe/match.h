/* tracer/probe/match.h: comparing a description with names, and enabling the probes it means. */
#pragma once

#include "dlang/probe.h"

struct clause;
struct error;
struct module;
struct process;
struct space;
struct probes;

/* One description, being tried on one provider. */
struct match {
	struct probes *probes;
	const struct clause *clause;
	const struct probe_name *description;
	void *state;             /* the provider's */
	struct process *process; /* for probes that belong to one */
	struct module *module;
	size_t *count; /* of the probes enabled so far */
	bool initial;  /* before the run, when a mistake is an error and not a notice */
};

/* An error if the user has asked us to stop. Whatever can take long calls it as it goes. */
struct error *match_check_interrupt(const struct match *match);

/* Compiles the clause for the probe and adds it to the probe's routines, unless it is there. */
struct error *match_enable(const struct match *match, struct probe *probe);

/* In place of match_enable(), where another description of the clause has the probe's events. */
void match_note_covered(const struct match *match, struct probe *probe);

/* Notes that the probes just enabled cannot fire unless some process is traced. */
void match_needs_target(const struct match *match);

/* Enables each of the probes that the description matches, by name or by ID. */
struct error *match_enable_among(const struct match *match, struct probe *const *probes,
				 size_t count);

/*
 * The name of a per-process provider, such as "pid123" for the prefix "pid", if the description
 * matches it in this process; otherwise NULL. The caller frees it.
 */
char *match_provider_name(const struct match *match, const char *prefix);

/* Whether a word, such as libc or a.out, means the module. */
bool module_is_named(const struct space *space, const struct module *module, const char *word);

/* Whether the description's module field means match->module. */
bool match_names_module(const struct match *match);

/*
 * Whether the user had match->module in mind, so that notices about it are worth giving. An empty
 * module field matches every library, but is taken to aim at the executable.
 */
bool match_is_aimed_at_module(const struct match *match);

/* The layer of a probe on the code of match->module, which gives it its colour in a call graph. */
enum probe_layer match_code_layer(const struct match *match);

/* The probe of this name in match->module, made if it is new. The strings are copied. */
struct probe *match_module_probe(const struct match *match, struct probe_name name,
				 enum probe_layer layer);

/* The error for a description that matches no probe. The advice is appended as it is. */
struct error *match_nothing_error(const struct match *match, const char *tag, const char *advice);
