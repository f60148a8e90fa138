#include "tracer/probe/recipe.h"

#include "arch/jump.h"
#include "dlang/probe.h"
#include "dlang/runtime/bytecode.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/step_kind.h"
#include "tracer/probe/trigger.h"

bool recipe_reads_argument(const struct recipe *recipe, unsigned index)
{
	VECTOR_EACH(routine, &recipe->trigger->probe->routines)
		if ((*routine)->arguments_read >> index & 1)
			return true;
	return false;
}

void recipe_add_argument(struct recipe *recipe, struct usdt_operand operand)
{
	operand.symbol = NULL;
	recipe->arguments[recipe->argument_count++] = operand;
}

void recipe_add_constant(struct recipe *recipe, uint64_t value)
{
	recipe_add_argument(recipe, (struct usdt_operand){ .size = sizeof value,
							   .base = -1,
							   .index = -1,
							   .displacement = (int64_t)value });
}

const char *recipe_for_call(struct recipe *recipe)
{
	for (unsigned i = 0; i < HIT_ARGUMENTS; i++)
		recipe_add_argument(recipe, jump_argument_operand(i));
	return NULL;
}

const char *recipe_for_hook(struct recipe *recipe)
{
	recipe->kind = STEP_TRACER;
	return NULL;
}
