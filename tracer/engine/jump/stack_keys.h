/* tracer/engine/jump/stack_keys.h: deltas whose keys name a kept stack by its ID. */
#pragma once

struct area;
struct probes;

/* Takes in a table of deltas, and gives each such key the stack's frames on the way. */
void stack_keys_take_table(struct probes *probes, struct area *deltas);
