/* tracer/engine/jump/native.h: putting translated clauses into the target's open code arenas. */
#pragma once

#include "dlang/runtime/machine.h"

struct jump_engine;
struct recipe;
struct site;

/* The target's pointer to the function for a clause of the recipe's probe, by its index. */
machine_translation *native_clause(struct jump_engine *engine, const struct recipe *recipe,
				   size_t index);

/* What the site's call-out is to call: its shortcut, or else the agent's entry. */
uint64_t native_entry(struct jump_engine *engine, struct site *site);
