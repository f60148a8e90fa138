/* tracer/jump/bell.h: how a target's thread gets the attention of a tracer that is in wait(). */
#pragma once

#include "base/common.h"

struct bell;
struct tracer;

/* Whenever the shared word changes, sets bell_has_rung and wakes the tracer. NULL on failure. */
struct bell *bell_create(struct tracer *tracer, uint32_t *word);
void bell_destroy(struct bell *bell);
