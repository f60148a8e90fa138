/*
 * A call of another file's function ends in an indirect jump or call, through a slot that the
 * dynamic linker fills in. Most often that is the last instruction of a stub in the PLT. Code built
 * with -fno-plt has it in place, so the functions are read too. There LLVM often loads the slot
 * into a register long before, as for a loop, and only a hit can tell where the call goes.
 */
#include "tracer/image/imports.h"

#include "arch/effect.h"
#include "base/map.h"
#include "symbols/object.h"
#include "tracer/image/survey.h"
#include "tracer/image/sweep.h"

enum {
	FARTHEST_LOAD = 256, /* bytes before the call */
	STUB_ALIGNMENT = 8,
	REGISTER_COUNT = EFFECT_PC,
};

static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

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

/* Follows, in the order of addresses, which slots the registers are loaded from. */
struct loads {
	uint64_t pages[REGISTER_COUNT], slots[REGISTER_COUNT];
};

/* The slot that the instruction loads from, or 0. An earlier one may have computed its page. */
static uint64_t note_load(struct loads *loads, const struct map *names,
			  const struct instruction *instruction)
{
	struct effect effect;

	instruction_effect(instruction, &effect);

	bool writes_register = effect.destination >= 0 && effect.destination < REGISTER_COUNT;
	bool has_base = !effect.is_pc_relative && effect.base >= 0 && effect.base < REGISTER_COUNT;
	uint64_t slot = effect.displacement + (has_base ? loads->pages[effect.base] : 0);

	if (effect.is_page && writes_register)
		loads->pages[effect.destination] = effect.displacement;
	if (effect.kind != EFFECT_LOAD || !(effect.is_pc_relative || slot != effect.displacement) ||
	    !map_get(names, slot))
		return 0;
	if (writes_register)
		loads->slots[effect.destination] = slot;
	return slot;
}

/* --- Stubs --- */

bool import_is_in_plt(struct object *object, uint64_t address)
{
	struct range range;

	for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
		if (object_section(object, stub_sections[i], &range) &&
		    range_contains(range, address))
			return true;
	return false;
}

/* Each linker has its own stubs, but all load a slot and then branch, and start after a branch. */
static void search_stubs(struct object *object, const struct map *names, struct range range,
			 struct import_stubs *out)
{
	struct import_stub stub = { .range.start = range.start };
	struct loads loads = { 0 };

	for (struct sweep sweep = sweep_over(object, range); sweep_next(&sweep);) {
		const struct instruction *instruction = &sweep.instruction;
		uint64_t slot = note_load(&loads, names, instruction);

		if (slot)
			stub.name = map_get(names, slot);
		if (slot || is_indirect_branch(instruction))
			stub.departure = instruction->address;
		if (instruction_goes_on(instruction))
			continue;
		stub.range.end = align_up(instruction->address + instruction->size, STUB_ALIGNMENT);
		if (stub.name)
			vector_push(out, stub);
		stub = (struct import_stub){ .range.start = stub.range.end };
	}
}

void import_stubs_find(struct object *object, struct import_stubs *out)
{
	struct map names = { 0 };
	struct range range;

	object_imports(object, &names);
	for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
		if (object_section(object, stub_sections[i], &range))
			search_stubs(object, &names, range, out);
	map_deinit(&names);
}

/* --- Calls in place --- */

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

/* The register that an indirect branch goes through, or EFFECT_NO_REGISTER. */
static int register_of(const struct instruction *branch)
{
	struct instruction as_jump = *branch;
	struct effect jump;

	as_jump.flow = FLOW_JUMP; /* the effect of a call does not name the register */
	instruction_effect(&as_jump, &jump);

	int number = jump.base >= 0 ? jump.base : jump.index;
	return jump.kind == EFFECT_COMPUTE && number < REGISTER_COUNT ? number : EFFECT_NO_REGISTER;
}

/* The slot of a branch through a register: the slot's page, a load from that, then the branch. */
static uint64_t slot_in_register(const struct object *object, const struct map *joins,
				 const struct instruction *branch)
{
	struct effect load, page;
	uint64_t address = branch->address;

	if (!find_writer(object, joins, register_of(branch), &address, &load) ||
	    load.kind != EFFECT_LOAD || load.index != EFFECT_NO_REGISTER ||
	    !find_writer(object, joins, load.base, &address, &page) || !page.is_page)
		return 0;
	return page.displacement + load.displacement;
}

static void add_site(struct finder *finder, struct import_site site, uint64_t slot)
{
	site.name = map_get(&finder->names, slot);
	if (site.name)
		vector_push(finder->sites, site);
}

/*
 * Adds a site for each slot that the register may hold. Two slots can hold one address, as memcpy's
 * and memmove's do, and the call then goes to the one that was loaded last.
 */
static void add_possible_sites(struct finder *finder, uint64_t address,
			       const struct address_list *slots, uint64_t likeliest)
{
	VECTOR_EACH(slot, slots)
		add_site(
			finder,
			(struct import_site){ address, .slot = *slot,
					      .likelier_slot = *slot == likeliest ? 0 : likeliest },
			*slot);
}

/* What a first pass learns of a function. */
struct overview {
	struct map joins;          /* the addresses that control can come to from elsewhere */
	struct address_list slots; /* those that it loads into registers */
};

static void take_overview(const struct finder *finder, struct range range, struct overview *out)
{
	struct loads loads = { 0 };

	map_put(&out->joins, range.start, out);
	for (struct sweep sweep = sweep_over(finder->object, range); sweep_next(&sweep);) {
		uint64_t slot = note_load(&loads, &finder->names, &sweep.instruction);

		if (slot && sweep.instruction.flow == FLOW_ONWARD)
			vector_push(&out->slots, slot);
		if (sweep.instruction.target)
			map_put(&out->joins, sweep.instruction.target, out);
	}
	address_list_sort(&out->slots);
}

/*
 * The slot that a branch surely goes through, or 0. Code can be read backwards, to find the load,
 * only where all instructions have one size.
 */
static uint64_t certain_slot(const struct finder *finder, const struct overview *overview,
			     const struct instruction *branch)
{
	if (arch.instruction_alignment > 1)
		return slot_in_register(finder->object, &overview->joins, branch);
	return branch->mention_is_absolute ? 0 : branch->mention;
}

static void search_function(struct finder *finder, struct range range)
{
	struct overview overview = { 0 };
	struct loads loads = { 0 };

	take_overview(finder, range, &overview);
	for (struct sweep sweep = sweep_over(finder->object, range); sweep_next(&sweep);) {
		const struct instruction *branch = &sweep.instruction;

		if (overview.slots.count > 0)
			note_load(&loads, &finder->names, branch);
		if (!is_indirect_branch(branch))
			continue;

		uint64_t slot = certain_slot(finder, &overview, branch);
		if (slot)
			add_site(finder, (struct import_site){ .address = branch->address }, slot);
		else if (register_of(branch) >= 0)
			add_possible_sites(finder, branch->address, &overview.slots,
					   loads.slots[register_of(branch)]);
	}
	map_deinit(&overview.joins);
	vector_deinit(&overview.slots);
}

void import_sites_find(struct object *object, struct import_sites *out)
{
	struct finder finder = { .object = object, .sites = out };
	AUTO_VECTOR struct import_stubs stubs = { 0 };
	size_t count;

	import_stubs_find(object, &stubs);
	VECTOR_EACH(stub, &stubs)
		vector_push(out, (struct import_site){ stub->departure, stub->name,
						       .is_in_stub = true });

	const struct frame_range *frames = object_frame_ranges(object, &count);
	object_imports(object, &finder.names);
	for (size_t i = 0; i < count && finder.names.count > 0; i++)
		if (!import_is_in_plt(object, frames[i].range.start))
			search_function(&finder, frames[i].range);
	map_deinit(&finder.names);
}
