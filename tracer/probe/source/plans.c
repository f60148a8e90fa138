/*
 * Variables for a clause that runs in the target. The agent evaluates no DWARF, so it gets those
 * that lie in general registers, at an offset from one, or at a fixed address; and small constants.
 * values.c finds the same variables in the tracer, and any others.
 */
#include "symbols/dwarf/location.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/wanted.h"
#include "tracer/probe/variable_plan.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"

static bool add_part(struct variable_plan *plan, struct usdt_operand operand, uint64_t offset,
		     uint64_t size)
{
	if (plan->part_count == MOST_VARIABLE_PARTS || operand.size == 0 || size > sizeof(uint64_t))
		return false;
	plan->parts[plan->part_count++] = (struct variable_part){ operand, offset, size };
	return true;
}

static bool plan_at_offset(struct variable_plan *plan, unsigned register_number, uint64_t offset)
{
	plan->address = usdt_register_operand(register_number);
	plan->address.displacement = (int64_t)offset;
	return plan->address.size != 0;
}

static bool plan_placement(struct variable_plan *plan, const struct placement *placement)
{
	struct usdt_operand slot = usdt_stack_operand(placement->stack_offset);

	if (placement->passing == PASSED_UNKNOWN)
		return false;
	if (placement->passing == PASSED_ON_STACK) {
		plan->address = slot;
		plan->address.in_memory = placement->by_address;
		return true;
	}
	for (size_t i = 0; i < placement->part_count; i++) {
		const struct placement_part *part = &placement->parts[i];
		bool is_on_stack = part->register_number == PART_ON_STACK;

		if (!add_part(plan,
			      is_on_stack ? slot : usdt_register_operand(part->register_number),
			      part->offset, part->size))
			return false;
	}
	if (plan->part_count == 0)
		return false;
	if (placement->by_address)
		*plan = (struct variable_plan){ plan->id, .address = plan->parts[0].operand };
	return true;
}

static bool plan_location(struct variable_plan *plan, const struct variable_location *where,
			  uint64_t size)
{
	uint64_t number = 0;
	unsigned register_number;

	if (where->per_thread)
		return false;
	if (!where->location)
		return plan_placement(plan, &where->placement);
	if (debug_location_register(where->location, &register_number))
		return add_part(plan, usdt_register_operand(register_number), 0, size);
	if (debug_location_offset(where->location, &register_number, &number))
		return plan_at_offset(plan, register_number, number);
	return size <= sizeof number && debug_location_constant(where->location, &number) &&
	       add_part(plan, usdt_constant_operand(number), 0, size);
}

static bool plan_global(struct variable_plan *plan, const struct space *space,
			struct wanted_variable *wanted)
{
	const struct module *module = wanted_module(space, wanted);

	if (!module)
		return false;
	if (!wanted->address)
		return plan_location(plan, &wanted->location, native_type_size(wanted->type));
	plan->address = usdt_constant_operand(wanted_global_address(space, module, wanted));
	return true;
}

bool source_plan_variable(const struct recipe *recipe, uint32_t id, struct variable_plan *out)
{
	struct source_info *source = space_probes(recipe->space)->source;
	struct wanted_variable *wanted = source->variables.items[id];
	const struct site *site = recipe->site;
	struct variable_location where = { 0 };

	__builtin_memset(out, 0, sizeof *out); /* equal plans are to have equal bytes */
	out->id = id;
	if (wanted->kind == WANTED_GLOBAL)
		return plan_global(out, recipe->space, wanted);
	if (wanted->kind == WANTED_OFFSET)
		return add_part(out, usdt_constant_operand(recipe->exit_offset), 0,
				sizeof(uint64_t));

	if (wanted->kind != WANTED_RESULT && recipe->kind == STEP_HOLD)
		return false; /* the probe fires somewhere else */

	AUTO_ERROR struct error *error =
		wanted->kind == WANTED_RESULT
			? location_of_result(source, wanted, &where)
			: location_of_variable(source, wanted, recipe->body,
					       site->address - site->module->bias, &where);
	return !error && plan_location(out, &where, native_type_size(wanted->type));
}

bool source_reads_global_of(const struct source_info *source, const struct image *image)
{
	VECTOR_EACH(wanted, &source->variables)
		if ((*wanted)->kind == WANTED_GLOBAL && (*wanted)->image == image)
			return true;
	return false;
}
