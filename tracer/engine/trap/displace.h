/* tracer/engine/trap/displace.h: running the instruction that a trap stands in place of. */
#pragma once

struct site;
struct thread;

/* The thread's pc is on the site. Once resumed, it goes on as if there were no trap. */
void displace(struct thread *thread, struct site *site);
