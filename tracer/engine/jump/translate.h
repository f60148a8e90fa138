/*
 * tracer/engine/jump/translate.h: bytecode to machine code. Each CPU has a folder here for it.
 *
 * Every clause that runs in a target is translated to a function, which the agent calls. If all the
 * clauses of a site are simple enough, they are translated once more, to a *shortcut*: code that
 * does a whole hit without the agent, calls nothing and saves only the registers that it uses.
 *
 * The code can stand at any address, and depends on the site only through the arguments that it
 * reads and its rows of counters. So the sites of one clause mostly share it.
 */
#pragma once

#include "arch/jump.h"
#include "base/buffer.h"
#include "dlang/runtime/machine.h"

struct catalog;
struct recipe;
struct counter_rows;

/* What holds for all the code of an address space. */
struct translation_setting {
	const struct catalog *catalog;
	size_t strsize;
	struct counter_rows *counter_rows; /* translating adds to them */
	const struct jump_landmarks *agent;
	struct range areas[AREA_COUNT]; /* as offsets from the anchor of any thread buffer */
	size_t hit_state;               /* likewise */
	bool clock_follows_counter;     /* see agent/clock.c */
	bool is_timed;                  /* by -x stats */
};

/* A clause, as one probe has it. */
struct clause_source {
	const struct routine *routine;
	enum machine_extent extent;
	const struct usdt_operand *arguments;
	size_t argument_count;
	const char *names[4];
	const struct recipe *recipe; /* says where the program's variables are; may be NULL */
	bool is_first;               /* of its probe */
	bool is_plain; /* its probe needs nothing of the agent but the thread's deltas */
};

/* Appends a machine_translation, for the machine of a thread buffer. */
void translate_clause(const struct translation_setting *setting, const struct clause_source *clause,
		      struct buffer *out);

/* Appends what a call-out can call in place of the agent's entry. False if there can be none. */
bool translate_shortcut(const struct translation_setting *setting,
			const struct clause_source *clauses, size_t count, struct buffer *out);

/* Appends a shortcut that only ends the hit at once, if the thread is not --under its function. */
void translate_outside_under(const struct translation_setting *setting, struct buffer *out);
