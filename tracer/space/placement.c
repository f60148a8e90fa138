/*
 * Our memory goes at the top of a gap between the program's mappings. A heap grows into a gap from
 * the bottom, and only the stack grows into one from the top. Should the program want the place
 * after all, remap.c moves us away.
 */
#include "tracer/space/placement.h"

#include <sys/mman.h>

#include "base/text.h"
#include "tracer/os/procfs.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/thread.h"

enum { LOWEST_ADDRESS = 1 << 20, LARGEST_PAGE = 64 << 10 };

struct gap_search {
	struct mappings mappings;
	const struct memory_call *claimed;
	size_t size;
};

/* The highest place in a gap that the program is not about to take, or 0. */
static uint64_t top_of_gap(const struct gap_search *search, struct range gap)
{
	for (size_t round = 0; round < COUNT_OF(search->claimed->ranges); round++) {
		for (size_t i = 0; i < COUNT_OF(search->claimed->ranges); i++) {
			struct range claimed = search->claimed->ranges[i];

			if (ranges_overlap(claimed,
					   (struct range){ gap.end - search->size, gap.end }))
				gap.end = align_down(claimed.start, LARGEST_PAGE);
		}
	}
	return gap.end >= gap.start + search->size ? gap.end - search->size : 0;
}

static uint64_t highest_place_in(const struct gap_search *search, struct range window)
{
	uint64_t gap_start = LOWEST_ADDRESS, found = 0;

	window.end = align_down(window.end, LARGEST_PAGE);
	VECTOR_EACH(mapping, &search->mappings) {
		struct range gap = { gap_start, mapping->range.start };
		uint64_t place = top_of_gap(search, ranges_intersect(gap, window));

		if (text_equal(mapping->path, "[stack]"))
			break;
		found = place ? place : found;
		gap_start = GREATER(gap_start, mapping->range.end);
	}
	return found;
}

/* If another thread has just taken the place, the kernel picks one that is most likely near. */
static uint64_t map_in_first_window(struct thread *thread, enum change_kind kind,
				    const struct range *windows, size_t count, size_t size)
{
	struct gap_search search = { .claimed = &thread_space(thread)->claimed, .size = size };
	uint64_t place = 0;
	int64_t start;

	if (count > 0)
		procfs_mappings(thread->tid, &search.mappings);
	for (size_t i = 0; i < count && !place; i++)
		place = highest_place_in(&search, windows[i]);
	mappings_deinit(&search.mappings);

	struct syscall_request request = {
		SYS_mmap,
		{ place, size, PROT_READ | (kind == CHANGE_RESCUE_TABLES ? PROT_WRITE : PROT_EXEC),
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, (uint64_t)-1, 0 },
	};
	if (!inferior_syscall(thread, &request, &start) || start <= 0)
		return 0;
	undo_record_mapping(&thread_space(thread)->vm.undo, kind,
			    (struct range){ start, start + size });
	return start;
}

uint64_t placement_map_near(struct thread *thread, enum change_kind kind, uint64_t address,
			    size_t size)
{
	const struct range windows[] = { { 0, address }, { 0, INT64_MAX } };

	return map_in_first_window(thread, kind, windows, address ? COUNT_OF(windows) : 0, size);
}

/* A branch goes twice as far as a slot may lie, less what is left for the span of the file. */
uint64_t placement_farthest(void)
{
	return arch.slot_reach / 8 * 15;
}

/* A large heap can fill the usual place above a program that has a fixed, low address. */
uint64_t placement_map_apart(struct thread *thread, enum change_kind kind, uint64_t address,
			     size_t size)
{
	uint64_t least = arch.slot_reach / 2, most = arch.slot_reach / 4 * 3;
	const struct range windows[] = {
		{ address - LESSER(address, most), address - LESSER(address, least) },
		{ address + least, address + most },
		{ address + most, address + placement_farthest() },
		{ address - LESSER(address, placement_farthest()),
		  address - LESSER(address, most) },
		{ address + least / 16, address + least },
		{ 0, address },
	};

	return map_in_first_window(thread, kind, windows, COUNT_OF(windows), size);
}
