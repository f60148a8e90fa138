/*
 * Traps are written in runs: one read and one write serve all the sites that lie close together,
 * which is what lets tens of thousands be planted in milliseconds. The bytes between them are
 * written back as they were, so threads that are running meanwhile see no change but the traps.
 */
#include "tracer/space/plant.h"

#include <string.h>

#include "base/notice.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/space/module.h"
#include "tracer/space/proof.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

/* Sites in the order of their addresses. */
struct site_run {
	struct site *const *sites;
	size_t count;
};

static int compare_sites(const void *a, const void *b)
{
	return COMPARE((*(struct site *const *)a)->address, (*(struct site *const *)b)->address);
}

/* The run that starts at an index of a sorted list, and ends before `limit` at the latest. */
static struct site_run run_at(const struct site_list *list, size_t index, uint64_t limit)
{
	struct site *const *sites = list->items + index;
	size_t count = 1;

	limit = LESSER(limit, sites[0]->address + LONGEST_RUN);
	while (index + count < list->count && sites[count]->address + arch.trap_size <= limit &&
	       sites[count]->address - sites[count - 1]->address <= WIDEST_GAP_IN_RUN)
		count++;
	return (struct site_run){ sites, count };
}

static struct range range_of(struct site_run run)
{
	return (struct range){ run.sites[0]->address,
			       run.sites[run.count - 1]->address + arch.trap_size };
}

static bool read_excerpt(const struct space *space, const struct excerpt *memory)
{
	return vm_read(&space->vm, memory->range.start, memory->bytes,
		       memory->range.end - memory->range.start);
}

static bool has_trap(const struct excerpt *memory, const struct site *site)
{
	return memcmp(excerpt_at(memory, site->address), arch.trap, arch.trap_size) == 0;
}

static void log_trap(struct space *space, struct site *site)
{
	struct range range = { site->address, site->address + arch.trap_size };

	undo_record_code(&space->vm.undo, CHANGE_TRAP, range, site->original, arch.trap);
	site->is_logged = true;
}

/*
 * A site is logged and counts as planted before the write, so that a crash between the two cannot
 * leave a trap that we do not know of. A write that fails may have got part of the way.
 */
static void plant_run(struct space *space, struct site_run run, const struct mapping *mapping)
{
	uint8_t bytes[LONGEST_RUN + 2 * PROOF_MARGIN];
	struct range range = range_of(run);
	struct range wide = { range.start - PROOF_MARGIN, range.end + PROOF_MARGIN };
	struct excerpt memory = { mapping ? ranges_intersect(wide, mapping->range) : range, bytes };
	bool is_read = mapping && read_excerpt(space, &memory), is_changed = false;

	for (size_t i = 0; i < run.count; i++) {
		struct site *site = run.sites[i];

		site->planted = is_read && proof_site_may_trap(space, site, mapping, &memory);
		site->is_rewritable = is_read && mapping->writable;
		if (site->planted && !site->is_logged)
			log_trap(space, site);
		if (site->planted && !has_trap(&memory, site)) {
			memcpy(excerpt_at(&memory, site->address), arch.trap, arch.trap_size);
			is_changed = true;
		}
	}
	if (!is_changed || (rescue_sync(space) &&
			    vm_write(&space->vm, range.start, excerpt_at(&memory, range.start),
				     range.end - range.start)))
		return;
	is_read = read_excerpt(space, &memory);
	for (size_t i = 0; i < run.count; i++)
		run.sites[i]->planted &= is_read && has_trap(&memory, run.sites[i]);
}

/* Whatever is at such a site now is the program's, even if it looks like a trap. */
static void forget_lost_traps(struct space *space, const struct site_list *list)
{
	AUTO_VECTOR struct address_list lost = { 0 };

	VECTOR_EACH(site, list) {
		if ((*site)->is_logged && !(*site)->planted && !(*site)->jumps) {
			vector_push(&lost, (*site)->address);
			(*site)->is_logged = false;
		}
	}
	undo_forget(&space->vm.undo, CHANGE_TRAP, &lost);
	rescue_sync(space);
}

static void plant_list(struct space *space, struct site_list *list)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };

	if (list->count == 0 || !vm_mappings(&space->vm, &mappings))
		return;
	vector_sort(list, compare_sites);
	for (size_t done = 0; done < list->count;) {
		const struct mapping *mapping =
			mappings_find(&mappings, list->items[done]->address);
		struct site_run run = run_at(list, done, mapping ? mapping->range.end : 0);

		plant_run(space, run, mapping);
		done += run.count;
	}
	forget_lost_traps(space, list);
}

/* A missing trap is not worth a notice if the process has died, or has unmapped the code. */
static bool is_worth_a_notice(const struct space *space, const struct site *site)
{
	uint8_t byte;

	return !site->planted && vm_read(&space->vm, site->address, &byte, 1);
}

void sites_plant(struct space *space)
{
	if (!space->vm.takes_traps)
		return;
	if (space->has_stale_jumps)
		notice(space->spaces->notices,
		       "an earlier tracer has left its jumps in pid %d, so probes in the "
		       "functions that have them may not fire",
		       space->vm.processes.items[0]->pid);
	plant_list(space, &space->unplanted);
	VECTOR_EACH(site, &space->unplanted)
		if (is_worth_a_notice(space, *site))
			notice(space->spaces->notices,
			       "%s`%s is not fully traced: its code in memory is not that of "
			       "the file, or cannot be written",
			       (*site)->module->image->name, site_function_name(*site));
	space->unplanted.count = 0;
}

void site_report_lost(const struct space *space, const struct site *site)
{
	notice(space->spaces->notices,
	       "%s`%s was not fully traced: the program has replaced its code",
	       site->module->image->name, site_function_name(site));
}

void sites_replant(struct space *space, struct range range)
{
	AUTO_VECTOR struct site_list sites = { 0 };

	VECTOR_EACH(module, &space->modules)
		if (ranges_overlap(range, (*module)->range))
			VECTOR_EACH(site, &(*module)->sites)
				if (range_contains(range, (*site)->address) && !(*site)->jumps)
					vector_push(&sites, *site);
	plant_list(space, &sites);
	VECTOR_EACH(site, &sites) {
		site_reread_instruction(space, *site);
		space->spaces->callbacks->on_site_change(space, *site);
		if ((*site)->has_probes && is_worth_a_notice(space, *site))
			site_report_lost(space, *site);
	}
}
