/*
 * A call of another file's function ends in an indirect jump or call, through a slot that the
 * dynamic linker fills in. Most often that is the last instruction of a stub in the PLT. Code built
 * with -fno-plt has it in place, so the functions are read too.
 */
#include "tracer/code/imports.h"

#include "arch/effect.h"
#include "base/map.h"
#include "symbols/object.h"
#include "tracer/code/sweep.h"

static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got" };

struct finder {
	struct object *object;
	struct map names; /* by slot */
	struct import_sites *sites;
};

static bool is_indirect_branch(const struct instruction *instruction)
{
	return instruction->indirect &&
	       (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL);
}

static void add_site(struct finder *finder, uint64_t address, uint64_t slot, bool is_in_stub)
{
	const char *name = map_get(&finder->names, slot);

	if (name)
		vector_push(finder->sites, (struct import_site){ address, name, is_in_stub });
}

/* A stub may take several instructions: the slot's page, a load from that, then the jump. */
static void search_stubs(struct finder *finder, struct range range)
{
	uint64_t page = 0, slot = 0;

	for (struct sweep sweep = sweep_over(finder->object, range); sweep_next(&sweep);) {
		struct effect effect;

		instruction_effect(&sweep.instruction, &effect);
		if (effect.is_page)
			page = effect.displacement;
		else if (effect.kind == EFFECT_LOAD)
			slot = effect.displacement + (effect.is_pc_relative ? 0 : page);
		if (is_indirect_branch(&sweep.instruction))
			add_site(finder, sweep.instruction.address, slot, true);
	}
}

static void search_function(struct finder *finder, struct range range)
{
	for (struct sweep sweep = sweep_over(finder->object, range); sweep_next(&sweep);)
		if (is_indirect_branch(&sweep.instruction) &&
		    !sweep.instruction.mention_is_absolute)
			add_site(finder, sweep.instruction.address, sweep.instruction.mention,
				 false);
}

void import_sites_find(struct object *object, struct import_sites *out)
{
	struct finder finder = { .object = object, .sites = out };
	struct range stubs[COUNT_OF(stub_sections)] = { 0 };
	size_t count;

	object_imports(object, &finder.names);
	for (size_t i = 0; i < COUNT_OF(stubs); i++)
		if (object_section(object, stub_sections[i], &stubs[i]))
			search_stubs(&finder, stubs[i]);

	const struct frame_range *frames = object_frame_ranges(object, &count);
	for (size_t i = 0; i < count && finder.names.count > 0; i++) {
		bool is_stub = false;

		for (size_t j = 0; j < COUNT_OF(stubs); j++)
			is_stub |= range_contains(stubs[j], frames[i].range.start);
		if (!is_stub)
			search_function(&finder, frames[i].range);
	}
	map_deinit(&finder.names);
}
