/* tracer/space/plant.h: writing the traps of sites into the target. */
#pragma once

#include "base/common.h"

struct site;
struct space;

/* Writes the traps of all new sites. */
void sites_plant(struct space *space);

/* The program may have changed the code in a range, which has no jumps. No thread is running. */
void sites_replant(struct space *space, struct range range);

/* Tells the user that the program has written over the site. */
void site_report_lost(const struct space *space, const struct site *site);
