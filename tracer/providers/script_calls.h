/* tracer/providers/script_calls.h: the probes at which a script's functions begin and end. */
#pragma once

#include "base/common.h"

struct call_probe;
struct hit;
struct usdt_note;

/* NULL unless the note's arguments name a function of a script. */
const struct call_probe *script_call_probe(const struct usdt_note *note);

/* Whether exactly one such firing marks the beginning, or the end, of each call. */
bool script_call_begins(const struct usdt_note *note);
bool script_call_ends(const struct usdt_note *note);

/* The function that the hit's arguments name, as a symbol ID. */
uint64_t script_call_callee(const struct call_probe *probe, struct hit *hit);

/* Whether a glob matches that function, with or without its class. */
bool script_call_matches(const struct call_probe *probe, struct hit *hit, const char *pattern);
