/*
 * tracer/image/gate.h: the gate of a static probe, which is the test of its semaphore that decides
 * whether the probe's arguments are prepared.
 */
#pragma once

#include "symbols/object.h"

/*
 * The address, as linked, of the byte 0 that the gate compares the semaphore with. It is 0 unless
 * the function has just one such test, and that is the last before the probe.
 */
uint64_t gate_find(struct object *object, const char *function, const struct usdt_note *note);
