/*
 * dlang/runtime/speculation.h: records that are held back until a script commits or discards
 * them.
 */
#pragma once

#include "dlang/runtime/record.h"

/* The least ID that is not in use, from 1 on; or 0 if all are. */
uint32_t speculation_begin(struct machine *machine);

bool speculation_is_active(const struct machine *machine, uint64_t id);

/* For a finished record that names its speculation. */
void speculation_add(struct machine *machine, const struct record_header *record);

/* It faults if the ID is out of range. */
void speculation_settle(struct machine *machine, uint64_t id, bool commits);
