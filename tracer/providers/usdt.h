/* tracer/providers/usdt.h: matching static probes, which takes a process's files and no more. */
#pragma once

#include "dlang/probe.h"

struct error;
struct match;
struct process;
struct usdt_note;

/* Whether the description's provider and name mean the note. Its other fields are not compared. */
bool usdt_note_is_described(const struct usdt_note *note, const struct probe_name *description,
			    struct process *process);

/* Whether match->module has a probe for the description. It makes none. */
bool usdt_would_match(const struct match *match);

/* Enables the matching probes of match->module. For a listing, the process is left untouched. */
struct error *usdt_match_module(struct match *match);
