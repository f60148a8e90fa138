/*
 * Traps are written in runs: one read and one write serve all the sites that lie close together,
 * which is what lets tens of thousands be planted in milliseconds. The bytes between them are
 * written back as they were, so threads that are running meanwhile see no change but the traps.
 */
#include "tracer/space/site.h"

#include <string.h>

#include "arch/jump.h"
#include "symbols/object.h"
#include "tracer/control/process.h"
#include "tracer/core.h"
#include "tracer/jump/jump.h"
#include "tracer/space/access.h"
#include "tracer/space/image.h"
#include "tracer/space/space.h"

enum { WIDEST_GAP_IN_RUN = 512, LONGEST_RUN = 65536 };

struct site_list {
	VECTOR_FIELDS(struct site *);
};

static struct site *create_site(struct space *space, struct module *module, uint64_t address)
{
	struct site *site = xmalloc(sizeof *site);

	*site = (struct site){ .address = address, .module = module };
	map_put(&space->sites, address, site);
	vector_push(&module->sites, site);
	return site;
}

static struct site *find_or_create_site(struct space *space, struct module *module,
					uint64_t linked_address)
{
	struct site *site = map_get(&space->sites, module->bias + linked_address);
	size_t size;

	if (site)
		return site;

	const uint8_t *bytes = object_bytes(module->image->object, linked_address, &size);
	if (!bytes || size < arch.trap_size)
		return NULL;
	site = create_site(space, module, module->bias + linked_address);
	memcpy(site->original, bytes, arch.trap_size);
	vector_push(&space->unplanted, site);
	return site;
}

void site_add_trigger(struct space *space, struct module *module, uint64_t linked_address,
		      struct trigger trigger)
{
	struct site *site = find_or_create_site(space, module, linked_address);
	size_t index = 0;

	if (!site)
		return;
	VECTOR_EACH(other, &site->triggers) {
		if (trigger_equal(other, &trigger))
			return;
		index += other->kind->order <= trigger.kind->order;
	}
	jump_note_site(space, site);
	vector_insert(&site->triggers, index, trigger);
}

void site_add_trigger_by_name(struct space *space, struct module *module, const char *name,
			      struct trigger trigger)
{
	for (const struct symbol *symbol = NULL;
	     (symbol = object_symbol_named(module->image->object, name, symbol));)
		if (symbol->kind == SYMBOL_FUNCTION)
			site_add_trigger(space, module, symbol->address, trigger);
}

bool site_has_trigger(const struct site *site, const struct trigger_kind *kind)
{
	for (size_t i = 0; site && i < site->triggers.count; i++)
		if (site->triggers.items[i].kind == kind)
			return true;
	return false;
}

static int compare_sites(const void *a, const void *b)
{
	return COMPARE((*(struct site *const *)a)->address, (*(struct site *const *)b)->address);
}

static size_t run_length(struct site *const *sites, size_t count)
{
	size_t length = 1;

	while (length < count &&
	       sites[length]->address - sites[length - 1]->address <= WIDEST_GAP_IN_RUN &&
	       sites[length]->address - sites[0]->address + arch.trap_size <= LONGEST_RUN)
		length++;
	return length;
}

/* Reads all the bytes from the first site of a run to the last. Gives their number, or 0. */
static size_t read_run(const struct space *space, struct site *const *sites, size_t count,
		       uint8_t bytes[LONGEST_RUN])
{
	size_t size = sites[count - 1]->address + arch.trap_size - sites[0]->address;

	return space_read(space, sites[0]->address, bytes, size) ? size : 0;
}

/* Changes the bytes at a site in a run's copy, if they are as expected. */
static bool exchange(uint8_t *bytes, const uint8_t *expected, const uint8_t *wanted)
{
	if (memcmp(bytes, expected, arch.trap_size) != 0)
		return false;
	memcpy(bytes, wanted, arch.trap_size);
	return true;
}

/*
 * A site counts as planted before the write, so that a crash between the two cannot leave a trap
 * that we do not know of. A write that fails may have got part of the way.
 */
static void plant_run(const struct space *space, struct site *const *sites, size_t count)
{
	uint8_t bytes[LONGEST_RUN];
	uint64_t start = sites[0]->address;
	size_t size = read_run(space, sites, count, bytes);

	for (size_t i = 0; size && i < count; i++)
		sites[i]->planted = exchange(bytes + (sites[i]->address - start),
					     sites[i]->original, arch.trap);
	if (!size || space_write(space, start, bytes, size))
		return;
	size = read_run(space, sites, count, bytes);
	for (size_t i = 0; i < count; i++)
		sites[i]->planted &= size && memcmp(bytes + (sites[i]->address - start), arch.trap,
						    arch.trap_size) == 0;
}

static void lift_run(const struct space *space, struct site *const *sites, size_t count)
{
	uint8_t bytes[LONGEST_RUN];
	uint64_t start = sites[0]->address;
	size_t size = read_run(space, sites, count, bytes);

	/* The program may have unmapped a part of the run. */
	for (size_t i = 0; !size && count > 1 && i < count; i++)
		lift_run(space, sites + i, 1);
	for (size_t i = 0; size && i < count; i++)
		exchange(bytes + (sites[i]->address - start), arch.trap, sites[i]->original);
	if (size && !space_write_back(space, start, bytes, size))
		return;
	for (size_t i = 0; size && i < count; i++)
		sites[i]->planted = false;
}

static void patch_sorted(const struct space *space, struct site *const *sites, size_t count,
			 void (*patch_run)(const struct space *, struct site *const *, size_t))
{
	for (size_t done = 0, length; done < count; done += length) {
		length = run_length(sites + done, count - done);
		patch_run(space, sites + done, length);
	}
}

static const char *function_name(const struct site *site)
{
	const struct symbol *symbol =
		object_symbol_at(site->module->image->object, site->address - site->module->bias);

	return symbol ? symbol->name : "?";
}

static void report_unplanted(const struct space *space, const struct site *site)
{
	uint8_t byte;

	if (space_read(space, site->address, &byte, 1)) /* else the process has died */
		tracer_notice(
			space->tracer,
			"%s`%s is not fully traced: its code in memory is not that of the file, "
			"or cannot be written",
			site->module->image->name, function_name(site));
}

static bool is_stale_jump(const struct space *space, const struct module *module, uint64_t address,
			  struct instruction *out)
{
	size_t size;
	const uint8_t *in_file = object_bytes(module->image->object, address - module->bias, &size);
	uint8_t now[JUMP_SIZE];

	return in_file && space_read(space, address, now, sizeof now) && now[0] != in_file[0] &&
	       instruction_decode(now, sizeof now, address, out) && out->flow == FLOW_JUMP &&
	       !out->conditional && !out->indirect && space_read(space, out->target, now, 1);
}

/* Its byte may well be that of the file by chance, and a trap would send the jump astray. */
static bool is_inside_stale_jump(const struct space *space, const struct site *site)
{
	struct instruction jump;

	for (size_t back = 1; back < JUMP_SIZE; back++)
		if (is_stale_jump(space, site->module, site->address - back, &jump) &&
		    jump.size > back)
			return true;
	return false;
}

/* Nothing shows how many instructions beyond its own bytes a jump has displaced. */
static void avoid_stale_jumps(struct space *space)
{
	size_t kept = 0;

	tracer_notice(space->tracer,
		      "an earlier tracer has left its jumps in pid %d, so probes in the functions "
		      "that have them may not fire",
		      space->processes.items[0]->pid);
	VECTOR_EACH(site, &space->unplanted) {
		if (is_inside_stale_jump(space, *site))
			report_unplanted(space, *site);
		else
			space->unplanted.items[kept++] = *site;
	}
	space->unplanted.count = kept;
}

void sites_plant(struct space *space)
{
	if (space->has_stale_jumps)
		avoid_stale_jumps(space);
	vector_sort(&space->unplanted, compare_sites);
	patch_sorted(space, space->unplanted.items, space->unplanted.count, plant_run);
	VECTOR_EACH(site, &space->unplanted)
		if (!(*site)->planted)
			report_unplanted(space, *site);
	space->unplanted.count = 0;
}

static void list_planted(const struct module *module, struct site_list *out)
{
	VECTOR_EACH(site, &module->sites)
		if ((*site)->planted)
			vector_push(out, *site);
	vector_sort(out, compare_sites);
}

void sites_lift(struct space *space, struct module *module)
{
	AUTO_VECTOR struct site_list planted = { 0 };

	list_planted(module, &planted);
	patch_sorted(space, planted.items, planted.count, lift_run);
}

/* The first site of the run whose trap is gone, or NULL. */
static const struct site *find_lost_trap(const struct space *space, struct site *const *sites,
					 size_t count)
{
	uint8_t bytes[LONGEST_RUN];
	uint64_t start = sites[0]->address;

	if (!read_run(space, sites, count, bytes))
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (!sites[i]->is_being_stepped &&
		    memcmp(bytes + (sites[i]->address - start), arch.trap, arch.trap_size) != 0)
			return sites[i];
	return NULL;
}

void sites_report_lost_traps(const struct space *space)
{
	VECTOR_EACH(module, &space->modules) {
		AUTO_VECTOR struct site_list planted = { 0 };
		const struct site *lost = jump_find_lost_site(space, *module);

		list_planted(*module, &planted);
		for (size_t done = 0, length; done < planted.count && !lost; done += length) {
			length = run_length(planted.items + done, planted.count - done);
			lost = find_lost_trap(space, planted.items + done, length);
		}
		if (lost)
			tracer_notice(
				space->tracer,
				"%s`%s was not fully traced: the program has replaced its code",
				(*module)->image->name, function_name(lost));
	}
}

void sites_forget(struct space *space, struct module *module)
{
	size_t kept = 0;

	VECTOR_EACH(site, &space->unplanted)
		if ((*site)->module != module)
			space->unplanted.items[kept++] = *site;
	space->unplanted.count = kept;

	VECTOR_EACH(site, &module->sites) {
		map_remove(&space->sites, (*site)->address);
		vector_deinit(&(*site)->triggers);
		free(*site);
	}
	vector_deinit(&module->sites);
}

/* Slots are not inherited: the parent may have filled one since the memory was copied. */
void sites_copy(struct space *space, struct module *module, const struct module *original)
{
	memset(&module->sites, 0, sizeof module->sites);
	VECTOR_EACH(each, &original->sites) {
		struct site *site = create_site(space, module, (*each)->address);

		site->planted = (*each)->planted;
		memcpy(site->original, (*each)->original, sizeof site->original);
		VECTOR_EACH(trigger, &(*each)->triggers)
			vector_push(&site->triggers, *trigger);
	}
}

struct site *site_at(const struct space *space, uint64_t address)
{
	struct site *site = map_get(&space->sites, address);

	return site && site->planted ? site : NULL;
}

/* From memory, not from the file: relocation may have changed its operands. */
const struct instruction *site_instruction(struct space *space, struct site *site)
{
	uint8_t bytes[ARCH_LONGEST_INSTRUCTION];
	size_t size = sizeof bytes;

	if (site->instruction.size)
		return &site->instruction;
	while (size > 0 && !space_read(space, site->address, bytes, size))
		size--;
	for (size_t offset = 0; offset + arch.trap_size <= size; offset++) {
		const struct site *covering = site_at(space, site->address + offset);

		if (covering)
			memcpy(bytes + offset, covering->original, arch.trap_size);
	}
	if (instruction_decode(bytes, size, site->address, &site->instruction))
		return &site->instruction;
	site->instruction = (struct instruction){ 0 };
	return NULL;
}
