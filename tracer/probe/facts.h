/* tracer/probe/facts.h: the built-in variables that describe processes, threads and files. */
#pragma once

#include "dlang/runtime/firing.h"

struct hit;

/* Any but FACT_ARGUMENT and FACT_REGISTER. A hit with no thread speaks of the tracer itself. */
uint64_t facts_number(const struct hit *hit, enum fact fact, uint64_t subject);

/* Any but TEXT_ARGUMENT. */
void facts_text(const struct hit *hit, enum text_fact fact, uint64_t subject, char *text,
		size_t size);
