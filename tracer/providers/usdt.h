/* tracer/providers/usdt.h: matching static probes, which takes a process's files and no more. */
#pragma once

#include "dlang/probe.h"

struct error;
struct hit;
struct match;
struct module;
struct process;
struct trigger;
struct trigger_kind;
struct usdt_note;

/* Whether match->module has a probe for the description. It makes none. */
bool usdt_would_match(const struct match *match);

/* Enables the matching probes of match->module. For a listing, the process is left untouched. */
struct error *usdt_match_module(struct match *match);

/* Whether a description of the program means the note, by its provider and name alone. */
bool usdt_note_is_wanted(const struct usdt_note *note, struct process *process);

/* Switches a note's site on for a trigger with no probe, which begins by usdt_begin_hit(). */
void usdt_add_trigger(struct process *process, struct module *module, const struct usdt_note *note,
		      const struct trigger_kind *kind);

/* Sets hit->argument, and returns the note. */
const struct usdt_note *usdt_begin_hit(struct hit *hit, const struct trigger *trigger);
