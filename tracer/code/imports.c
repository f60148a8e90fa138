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

enum { FARTHEST_LOAD = 256 }; /* bytes before the call */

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

static bool decode_at(const struct object *object, uint64_t address, struct instruction *out)
{
	size_t size;
	const uint8_t *bytes = object_bytes(object, address, &size);

	return bytes && instruction_decode(bytes, size, address, out);
}

/* Moves *address back to what last wrote the register, if there is but one way from there. */
static bool find_writer(const struct object *object, const struct map *joins, int number,
			uint64_t *address, struct effect *out)
{
	struct instruction instruction;

	for (size_t back = 0; number >= 0 && back < FARTHEST_LOAD; back += instruction.size) {
		if (map_get(joins, *address) ||
		    !decode_at(object, *address - arch.instruction_alignment, &instruction) ||
		    !instruction_goes_on(&instruction))
			return false;
		*address = instruction.address;
		instruction_effect(&instruction, out);
		if (out->destination == number || out->clobbered >> number & 1)
			return out->destination == number;
	}
	return false;
}

/* The slot of a branch through a register: the slot's page, a load from that, then the branch. */
static uint64_t slot_in_register(const struct object *object, const struct map *joins,
				 const struct instruction *branch)
{
	struct instruction as_jump = *branch;
	struct effect jump, load, page;
	uint64_t address = branch->address;

	as_jump.flow = FLOW_JUMP; /* the effect of a call does not name the register */
	instruction_effect(&as_jump, &jump);
	if (!find_writer(object, joins, jump.base, &address, &load) || load.kind != EFFECT_LOAD ||
	    load.index != EFFECT_NO_REGISTER ||
	    !find_writer(object, joins, load.base, &address, &page) || !page.is_page)
		return 0;
	return page.displacement + load.displacement;
}

/* Code can be read backwards only where all instructions have one size. */
static void search_function(struct finder *finder, struct range range)
{
	bool reads_backwards = arch.instruction_alignment > 1;
	struct map joins = { 0 };

	map_put(&joins, range.start, finder);
	for (struct sweep sweep = sweep_over(finder->object, range);
	     reads_backwards && sweep_next(&sweep);)
		if (sweep.instruction.target)
			map_put(&joins, sweep.instruction.target, finder);

	for (struct sweep sweep = sweep_over(finder->object, range); sweep_next(&sweep);) {
		const struct instruction *branch = &sweep.instruction;

		if (is_indirect_branch(branch) && !branch->mention_is_absolute)
			add_site(finder, branch->address,
				 reads_backwards ? slot_in_register(finder->object, &joins, branch)
						 : branch->mention,
				 false);
	}
	map_deinit(&joins);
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
