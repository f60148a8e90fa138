/* tracer/probe/recipe.h: what a trigger does, described so that the agent can do it. */
#pragma once

#include "arch/usdt.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/locks.h"
#include "tracer/probe/step_kind.h"

struct space;
struct trigger;

struct recipe {
	struct space *space;
	struct site *site;
	const struct trigger *trigger;

	/* The trigger's kind sets these, which start zeroed. */
	enum step_kind kind;
	struct lock_step lock; /* a probe that has one takes its arguments from there */
	bool may_repeat;       /* running all of the site's triggers twice does no more than once */
	bool has_frame;
	uint64_t exit_offset;
	uint64_t resume_pc; /* of the call that the step concerns; 0 if it is on top of the stack */
	struct debug_function *body; /* see struct hit */
	size_t argument_count;
	struct usdt_operand arguments[HIT_ARGUMENTS];
};

static inline bool recipe_has_probe(const struct recipe *recipe)
{
	return recipe->kind == STEP_PROBE || recipe->kind == STEP_HOLD;
}

/* The next two are ready to be a trigger kind's `describe`. */

/* A probe whose arguments are those of a call. */
const char *recipe_for_call(struct recipe *recipe);

/* A hook that is seldom hit, and that the thread stops for all the same. */
const char *recipe_for_hook(struct recipe *recipe);

/* A probe at the exit that has this offset in its function. */
void recipe_for_return(struct recipe *recipe, uint64_t offset);

/* Whether any clause of the trigger's probe reads argN. */
bool recipe_reads_argument(const struct recipe *recipe, unsigned index);

/* An operand of size 0 is one that only the tracer can read. */
void recipe_add_argument(struct recipe *recipe, struct usdt_operand operand);
