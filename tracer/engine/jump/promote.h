/* tracer/engine/jump/promote.h: choosing the sites that install.c is to turn into jumps. */
#pragma once

#include "tracer/engine/jump/internal.h"

/* The site at an address, unless a jump covers it; or NULL. */
struct site *promote_trap_at(const struct jump_engine *engine, uint64_t address);

/* These add to engine->chosen. The first asks for the world to be stopped if it has found any. */
void promote_choose_fresh_sites(struct jump_engine *engine);
void promote_choose_warm_sites(struct jump_engine *engine);

/* Under -x engine=jump, once no probe is left a trap. */
void promote_choose_hooks(struct jump_engine *engine);
