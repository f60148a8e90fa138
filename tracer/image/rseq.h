/*
 * tracer/image/rseq.h: the critical sections of restartable sequences in a file.
 *
 * The kernel aborts one if it interrupts a thread whose pc is inside. A trap there would abort it
 * every time, and an instruction that ran elsewhere would lose that protection.
 */
#pragma once

#include "base/vector.h"

struct object;

struct critical_sections {
	VECTOR_FIELDS(struct range);
};

void critical_sections_find(struct object *object, struct critical_sections *out);
bool critical_sections_contain(const struct critical_sections *sections, uint64_t address);
