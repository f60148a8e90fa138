/* tracer/engine/jump/window.h: choosing the instructions that a site's jump displaces. */
#pragma once

#include "tracer/image/basic_block.h"

struct jump_engine;
struct module;
struct site;

struct window {
	struct basic_block block; /* as linked */
	size_t first, end;        /* the displaced ones, by their index there */
	struct range covered; /* in the process; it may take in padding, or a system call's trap */
	uint64_t island;      /* where a short jump leads on to the long one; or 0 */
};

/* Why there is none, or NULL. Any live patch that it overlaps lies wholly inside it. */
const char *window_choose(struct jump_engine *engine, struct site *site, struct window *out);

/* These do ahead of time what is slow in window_choose(): for any site of a module, and for one. */
void window_survey_module(const struct module *module);
void window_survey(const struct site *site);
