#include "tracer/probe/recipe.h"

#include "dlang/probe.h"
#include "dlang/runtime/bytecode.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/operands.h"
#include "tracer/probe/probes.h"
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

/* Finding an operand can take debug information, so those that no clause reads are left out. */
const char *recipe_for_call(struct recipe *recipe)
{
	for (unsigned i = 0; i < HIT_ARGUMENTS; i++)
		recipe_add_argument(recipe, recipe_reads_argument(recipe, i)
						    ? operand_at_entry(recipe->site, i)
						    : (struct usdt_operand){ 0 });
	return NULL;
}

void recipe_for_return(struct recipe *recipe, uint64_t offset)
{
	struct probes *probes = space_probes(recipe->space);

	recipe->exit_offset = offset;
	for (unsigned i = 0; i < HIT_ARGUMENTS; i++)
		recipe_add_argument(recipe,
				    recipe_reads_argument(recipe, i)
					    ? operand_at_exit(probes, recipe->site, offset, i)
					    : (struct usdt_operand){ 0 });
}

const char *recipe_for_hook(struct recipe *recipe)
{
	recipe->kind = STEP_TRACER;
	return NULL;
}
