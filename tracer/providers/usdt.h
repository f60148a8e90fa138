/* tracer/providers/usdt.h: matching static probes, which takes a process's files and no more. */
#pragma once

#include "dlang/probe.h"

struct error;
struct match;
struct process;
struct usdt_note;

/* By provider and name only. */
bool usdt_note_is_described(const struct usdt_note *note, const struct probe_name *description,
			    struct process *process);

/* Whether match->module has a probe for the description. It makes none. */
bool usdt_would_match(const struct match *match);

/* For a listing, this leaves the process untouched. */
struct error *usdt_match_module(struct match *match);
