/* tracer/probe/facts.h: the tracer's side of dlang/runtime/fact.h. */
#pragma once

#include "dlang/runtime/firing.h"

/* The firing is a struct hit's. A hit with no thread speaks of the tracer itself. */
uint64_t facts_number(struct firing *firing, enum fact fact, uint64_t subject);
void facts_text(struct firing *firing, enum text_fact fact, uint64_t subject, char *text,
		size_t size);
