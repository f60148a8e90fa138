/*
 * A copied trap raises SIGTRAP at an address that is no site. A copied jump goes as far as the
 * original does, but from elsewhere. Trampolines are mapped hundreds of megabytes from their sites
 * so that it lands where there is no code, and raises SIGSEGV.
 *
 * Either may also be the program's own doing. It is ours if the bytes around it are those around
 * one of our patches. How many must agree depends on what a mistake would cost.
 */
#include "tracer/space/copies.h"

#include <string.h>

#include "base/notice.h"
#include "symbols/object.h"
#include "symbols/segments.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/space/copy_repair.h"
#include "tracer/space/likeness.h"
#include "tracer/space/module.h"
#include "tracer/space/proof.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/signals.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/world.h"

void copies_note_jump(struct copies *copies, uint64_t address, uint64_t origin,
		      const uint8_t *bytes, size_t size)
{
	struct written_jump *jump = map_get(&copies->jumps, address);

	if (!jump)
		map_put(&copies->jumps, address,
			jump = ARENA_NEW(&copies->arena, struct written_jump));
	*jump = (struct written_jump){ .address = address, .origin = origin, .size = size };
	memcpy(jump->bytes, bytes, size);
}

void copies_inherit(struct copies *child, const struct copies *parents)
{
	MAP_EACH(entry, &parents->jumps) {
		const struct written_jump *jump = entry->value;

		copies_note_jump(child, jump->address, jump->origin, jump->bytes, jump->size);
	}
}

void copies_deinit(struct copies *copies)
{
	map_deinit(&copies->jumps);
	map_deinit(&copies->repaired);
	arena_deinit(&copies->arena);
}

static void search_for_trap(struct copy_search *search, uint64_t address, enum evidence needed)
{
	AUTO_EXCERPT struct excerpt copy = copy_read_around(search, address, COPY_NEAR);

	if (range_contains(copy.range, address) &&
	    memcmp(excerpt_at(&copy, address), arch.trap, arch.trap_size) == 0)
		MAP_EACH(entry, &search->space->sites)
			copy_consider(search, &copy, address, entry->key, needed);
}

static void search_for_jump(struct copy_search *search, uint64_t pc)
{
	MAP_EACH(entry, &search->space->copies.jumps) {
		const struct written_jump *jump = entry->value;
		uint64_t offset = pc - written_jump_target(jump), address = jump->address + offset;
		AUTO_EXCERPT struct excerpt copy = copy_read_around(search, address, COPY_NEAR);

		if (likeness_patch_at(search->space, &copy, offset, jump->address) == JUMP_SIZE)
			copy_consider(search, &copy, address, jump->address, EVIDENCE_IF_FATAL);
	}
}

static bool is_trap_in_file(const struct space *space, uint64_t address)
{
	const struct module *module = space_module_at(space, address);
	const uint8_t *code = module ? module_file_bytes(module, address, arch.trap_size) : NULL;

	return code && memcmp(code, arch.trap, arch.trap_size) == 0;
}

static bool is_trap_in_memory(const struct space *space, uint64_t address)
{
	uint8_t code[ARCH_LONGEST_TRAP];

	return vm_read(&space->vm, address, code, arch.trap_size) &&
	       memcmp(code, arch.trap, arch.trap_size) == 0;
}

/* Where the thread goes on, or 0. If the copy cannot be written, the original stands in for it. */
static uint64_t find_and_repair(struct thread *thread, bool is_trap)
{
	struct copy_search search = { .space = thread_space(thread) };
	uint64_t pc = thread_position(thread).pc, resume_pc = 0;

	procfs_mappings(thread->tid, &search.mappings);
	if (is_trap)
		search_for_trap(&search, pc - arch.trap_pc_advance,
				thread->process->actions[SIGTRAP].handler ? EVIDENCE_IF_CAUGHT
									  : EVIDENCE_IF_FATAL);
	else
		search_for_jump(&search, pc);
	if (copy_is_found(&search)) {
		const struct written_jump *jump =
			map_get(&search.space->copies.jumps, search.original);

		stop_other_threads(thread);

		AUTO_EXCERPT struct excerpt copy =
			copy_read_around(&search, search.original + search.best.offset, COPY_FAR);
		resume_pc = is_trap ? search.original : jump->origin;
		if (copy.range.end && copy_repair(&search, &copy))
			resume_pc += search.best.offset;
	}
	mappings_deinit(&search.mappings);
	return resume_pc;
}

/* Where the thread goes on, or 0. Another may have run into the same patch and got it repaired. */
static uint64_t recover_from_trap(struct thread *thread, uint64_t pc)
{
	const struct space *space = thread_space(thread);

	if (is_trap_in_file(space, pc - arch.trap_pc_advance))
		return 0;
	return is_trap_in_memory(space, pc - arch.trap_pc_advance)
		       ? find_and_repair(thread, true)
		       : (uintptr_t)map_get(&space->copies.repaired, pc);
}

static uint64_t recover_from_wild_jump(struct thread *thread, uint64_t pc)
{
	const struct copies *copies = &thread_space(thread)->copies;
	uint64_t resume_pc = copies->jumps.count ? find_and_repair(thread, false) : 0;

	return resume_pc ? resume_pc : (uintptr_t)map_get(&copies->repaired, pc);
}

bool copies_on_signal(struct thread *thread, const siginfo_t *info)
{
	uint64_t resume_pc = 0;

	if (!thread->process->vm->takes_traps || !signal_is_fault(info))
		return false;

	uint64_t pc = thread_position(thread).pc;
	if (info->si_signo == SIGTRAP && info->si_code == arch.trap_si_code)
		resume_pc = recover_from_trap(thread, pc);
	else if (info->si_signo == SIGSEGV && (uintptr_t)info->si_addr == pc)
		resume_pc = recover_from_wild_jump(thread, pc);
	if (!resume_pc)
		return false;
	sigtrap_repair_mask(thread);
	thread_set_pc(thread, resume_pc);
	return true;
}

void copies_erase_jumps(struct space *space, struct range range)
{
	MAP_EACH(entry, &space->copies.jumps) {
		const struct written_jump *jump = entry->value;
		const struct module *module = range_contains(range, jump->address)
						      ? space_module_at(space, jump->address)
						      : NULL;
		const uint8_t *code =
			module ? module_file_bytes(module, jump->address, jump->size) : NULL;
		uint8_t now[JUMP_SIZE];

		if (code && !undo_jump_covers(&space->vm.undo, jump->address) &&
		    vm_read(&space->vm, jump->address, now, jump->size) &&
		    memcmp(now, jump->bytes, jump->size) == 0)
			vm_write_back(&space->vm, jump->address, code, jump->size);
	}
}

/* A probed site whose code the mapping shows at another address, or NULL. */
static const struct site *site_mapped_again(const struct module *module,
					    const struct mapping *mapping)
{
	struct segment segment;

	for (size_t i = 0; object_loadable_segment(module->image->object, i, &segment); i++) {
		uint64_t to_file = segment.file_offset - segment.range.start - module->bias;
		struct range shown = range_shift(
			mapping->range, mapping->file_offset - mapping->range.start - to_file);

		VECTOR_EACH(site, &module->sites)
			if (segment.is_executable && range_contains(shown, (*site)->address) &&
			    (*site)->has_probes)
				return *site;
	}
	return NULL;
}

void copies_report_second_mappings(const struct space *space)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };

	if (!space->vm.takes_traps || !vm_mappings(&space->vm, &mappings))
		return;
	VECTOR_EACH(mapping, &mappings) {
		if (!mapping->executable || !mapping->inode ||
		    space_module_at(space, mapping->range.start))
			continue;
		VECTOR_EACH(module, &space->modules) {
			const struct site *site = (*module)->image->inode == mapping->inode
							  ? site_mapped_again(*module, mapping)
							  : NULL;

			if (site)
				notice(space->spaces->notices,
				       "the program has mapped the code at and around %s`%s a "
				       "second time, and no probes fire there",
				       (*module)->image->name, site_function_name(site));
		}
	}
}
