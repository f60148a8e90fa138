/* tracer/space/plant.h: writing the traps of sites into the target, and taking them out. */
#pragma once

#include "base/common.h"

struct module;
struct site;
struct space;

/* Writes the traps of all new sites. */
void sites_plant(struct space *space);

/* The program may have changed the code in a range, which has no jumps. No thread is running. */
void sites_replant(struct space *space, struct range range);

/* Puts the original bytes back. */
void sites_lift(struct space *space, struct module *module);

/* A site of the module whose trap the program has written over, or NULL. */
const struct site *sites_find_lost_trap(const struct space *space, const struct module *module);

/* Tells the user of such a site. */
void site_report_lost(const struct space *space, const struct site *site);
