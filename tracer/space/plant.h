/* tracer/space/plant.h: writing the traps of sites into the target, and taking them out. */
#pragma once

#include "base/common.h"

struct module;
struct space;

/* Writes the traps of all new sites. */
void sites_plant(struct space *space);

/* The program may have changed the code in a range, which has no jumps. No thread is running. */
void sites_replant(struct space *space, struct range range);

/* Puts the original bytes back. */
void sites_lift(struct space *space, struct module *module);

/* Tells the user of traps that the program has written over, one for each module, or evades. */
void sites_report_lost_traps(const struct space *space);
