/* tracer/probe/recipe.h: what a trigger does, described so that the agent can do it. */
#pragma once

#include "arch/usdt.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/step_kind.h"

struct space;
struct trigger;

struct recipe {
	struct space *space;
	struct site *site;
	const struct trigger *trigger;

	/* The trigger's kind sets these, which start zeroed. */
	enum step_kind kind;
	bool has_frame;
	size_t argument_count;
	struct usdt_operand arguments[HIT_ARGUMENTS];
};

/* The next two are ready to be a trigger kind's `describe`. */

/* A probe whose arguments are those of a call. */
const char *recipe_for_call(struct recipe *recipe);

/* A hook that is seldom hit, and that the thread stops for all the same. */
const char *recipe_for_hook(struct recipe *recipe);

/* Whether any clause of the trigger's probe reads argN. */
bool recipe_reads_argument(const struct recipe *recipe, unsigned index);

/* An operand of size 0 is one that only the tracer can read. */
void recipe_add_argument(struct recipe *recipe, struct usdt_operand operand);
void recipe_add_constant(struct recipe *recipe, uint64_t value);
