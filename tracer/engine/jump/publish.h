/* tracer/engine/jump/publish.h: writing plans into the target's open code arenas. */
#pragma once

#include "base/common.h"

struct jump_engine;
struct plan_program;
struct recipe;
struct site;

/* These give the target's pointers. */
const struct plan_program *publish_program(struct jump_engine *engine);

/* For a site that eligibility_of_site() allows. */
uint64_t publish_plan(struct jump_engine *engine, const struct plan_program *program,
		      struct site *site);

/* A step that is of no one site. */
const struct plan_step *publish_step(struct jump_engine *engine, const struct plan_program *program,
				     const struct recipe *recipe);
