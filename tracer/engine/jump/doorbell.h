/* tracer/engine/jump/doorbell.h: how a target's thread wakes a tracer that is in wait(). */
#pragma once

#include "base/common.h"

struct doorbell;
struct engines;

/* When the shared word changes, sets doorbell_has_rung and wakes the tracer. NULL on failure. */
struct doorbell *doorbell_create(struct engines *engines, uint32_t *word);
void doorbell_destroy(struct doorbell *doorbell);
