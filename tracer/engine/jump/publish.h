/* tracer/engine/jump/publish.h: writing plans into the target. The engine's code arenas are open.
 */
#pragma once

#include "base/common.h"

struct engine;
struct plan_program;
struct site;

/* These give the target's pointers. */
const struct plan_program *publish_program(struct engine *engine);

/* For a site that eligibility_of_site() allows. */
uint64_t publish_plan(struct engine *engine, const struct plan_program *program, struct site *site);
