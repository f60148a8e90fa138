/* tracer/space/plant.h: writing the traps of sites into the target. */
#pragma once

#include "base/common.h"

struct site;
struct space;

/* Writes the traps of all new sites. */
void sites_plant(struct space *space);

/*
 * Checks and plants again the traps in a range whose code the program may have changed. The range
 * has no jumps, and no thread is running.
 */
void sites_replant(struct space *space, struct range range);

/* Tells the user that the program has written over the site. */
void site_report_lost(const struct space *space, const struct site *site);
