/*
 * tracer/probe/source/source.h: the traced program as its source code describes it.
 *
 * This folder joins probes to debug information. Providers say where each probe stands, the
 * compiler asks what the names in a clause mean there, and a firing asks for the values. No debug
 * information is read until one of them asks.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"
#include "dlang/runtime/firing.h"
#include "dlang/target.h"

struct debug_function;
struct debug_info;
struct hit;
struct image;
struct match;
struct module;
struct symbol_id_source;
struct recipe;
struct probes;
struct trigger;
struct variable_plan;

enum standpoint_kind {
	STANDS_AT_ENTRY,
	STANDS_AT_RETURN,
	STANDS_AT_INSTRUCTION, /* of a function, a source line or an inlined copy */
	STANDS_IN_MODULE,      /* its arguments are its own, but the module's types are near */
};

/* Where a probe stands. For one with several sites, the first stands for all. */
struct standpoint {
	enum standpoint_kind kind;
	struct image *image;
	pid_t pid;
	uint64_t address;            /* as linked; at a return the function's; 0 for an IFUNC */
	struct debug_function *body; /* NULL for whichever function holds the address */
	bool is_only_declared;       /* source_function() found no more than a prototype */
	const struct standpoint
		*namesake; /* at a return: the next function that shares the probe */
};

/* What has been read of one image. */
struct source_image {
	struct debug_info *info;
	struct error *refusal; /* why there is no info; both are NULL until it is needed */
	struct map names, frames, disguises; /* by address */
};

struct source_info {
	struct probes *probes;
	struct arena arena;
	struct map images;                          /* struct source_image, by the image's index */
	struct map standpoints;                     /* by probe ID */
	VECTOR(struct wanted_variable *) variables; /* by the ID that the compiler was given */
	struct map raw_parameters; /* some of those, by their position in a signature */
};

struct source_info *source_create(struct probes *probes);
void source_destroy(struct source_info *source);

struct source_image *source_image(struct source_info *source, const struct image *image);
struct error *source_debug_info(struct source_info *source, struct image *image,
				struct debug_info **out) MUST_CHECK;

/*
 * These use debug information only if it is on this machine, and else give NULL. Nothing is
 * downloaded and no damage is reported, since the script has not asked for it. The address is as
 * linked.
 */
struct debug_info *source_local_info(struct source_info *source, const struct module *module);
struct debug_function *source_local_function(struct source_info *source,
					     const struct module *module, uint64_t address);

/* Records where a probe stands. Call it before the probe's clauses are compiled. */
void source_place_probe(const struct match *match, struct probe *probe, enum standpoint_kind kind,
			uint64_t address, struct debug_function *body);

/* NULL for a probe that belongs to no module. */
const struct standpoint *source_standpoint(const struct source_info *source,
					   const struct probe *probe);

/* The function that a probe stands in. */
struct error *source_function(struct source_info *source, const struct probe *probe,
			      struct debug_function **out) MUST_CHECK;

/* Gives the probe its signature and source position, for a listing, if they can be known. */
void source_describe_probe(struct source_info *source, struct probe *probe);

/* naming.c: for probes and stacks. */

/* A symbol as the user is to see it: demangled, unless they asked otherwise. */
const char *source_shown_name(struct source_info *source, const char *symbol);

/* Likewise the symbol at an address as linked, or fn_OFFSET under -x unnamed, or NULL. */
const char *source_name_at(struct source_info *source, struct image *image, uint64_t address);

const struct symbol_id_source *source_frames_at(struct source_info *source, struct image *image,
						uint64_t address, size_t *count);

/* lookup.c: for the compiler. */
struct target_view source_target(struct source_info *source);

/* values.c: for a firing. */
enum variable_state source_locate(const struct hit *hit, uint32_t id, void *bytes,
				  uint64_t *address);

/* Fires the probe of a trigger whose data is the body that it is meant for. */
void source_fire_in_body(struct hit *hit, const struct trigger *trigger);

/* plans.c: the same for the agent, at the recipe's site. False if only the tracer can find it. */
bool source_plan_variable(const struct recipe *recipe, uint32_t id, struct variable_plan *out);

/* Whether any clause reads a global variable of that image. */
bool source_reads_global_of(const struct source_info *source, const struct image *image);

/*
 * raw_arguments.c: argN at the entry of a compiler's clone or of an inlined copy. It is what a call
 * of the function as declared would have passed there, or a fault if the compiler has not kept it.
 */

/* The function at this entry, if it may be a clone although it has kept its name; else NULL. */
const struct debug_function *source_disguised_clone(struct source_info *source,
						    const struct module *module, uint64_t address);

/* For hit->argument. */
uint64_t source_declared_argument(struct hit *hit, unsigned index);

/* In place of recipe_for_call(). */
const char *source_describe_declared_arguments(struct recipe *recipe);
