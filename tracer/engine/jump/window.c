/*
 * A jump is five bytes long and most instructions are shorter, so it displaces a window of several.
 * The site may be anywhere in the window. A one-byte ret takes room from the instructions before it
 * or from the padding after it, and sites that lie close together share one window.
 *
 * Where branches leave less room, as at the start of memcpy, a two-byte jump leads to an island: a
 * five-byte jump in padding nearby.
 *
 * A system call is never displaced, since a thread may sleep in it for ever, and fork copies it.
 * The hook before one takes the instructions that lead up to it.
 */
#include "tracer/engine/jump/window.h"

#include "base/bits.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

enum { COST_OF_CALL = 16, COST_OF_OTHER_SITE = 8 };

static const char no_room[] = "there is no room for a jump between branches";

struct index_span {
	size_t first, end;
};

struct window_choice {
	struct jump_engine *engine;
	const struct module *module;
	const struct basic_block *block;
	size_t jump_size;
	bool ends_at_syscall; /* the block ends in one, whose triggers may run twice */
};

static uint64_t address_of(const struct window_choice *choice, size_t index)
{
	const struct basic_block *block = choice->block;
	const struct instruction *instruction =
		&block->instructions[LESSER(index, block->count - 1)];

	return choice->module->bias + instruction->address +
	       (index == block->count ? instruction->size : 0);
}

static bool reaches_syscall(const struct window_choice *choice, struct index_span span)
{
	return choice->ends_at_syscall && span.end == choice->block->count - 1;
}

static size_t room_in(const struct window_choice *choice, struct index_span span)
{
	return address_of(choice, span.end) - address_of(choice, span.first) +
	       (span.end == choice->block->count ? choice->block->padding : 0);
}

static struct range covered_by(const struct window_choice *choice, struct index_span span)
{
	uint64_t start = address_of(choice, span.first);
	uint64_t end = GREATER(address_of(choice, span.end), start + choice->jump_size);

	return (struct range){ start, end + (reaches_syscall(choice, span) ? arch.trap_size : 0) };
}

/* Widens the span over the patches that it touches. False if they go beyond the basic block. */
static bool absorb_patches(const struct window_choice *choice, struct index_span *span)
{
	struct range covered = covered_by(choice, *span);
	const struct patch *low = patch_covering(choice->engine, covered.start);
	const struct patch *high = patch_covering(choice->engine, covered.end - 1);
	size_t last_end = choice->block->count - choice->ends_at_syscall;

	while (low && span->first > 0 && address_of(choice, span->first) > low->covered.start)
		span->first--;
	while (high && span->end < last_end && covered_by(choice, *span).end < high->covered.end)
		span->end++;
	covered = covered_by(choice, *span);
	return (!low || covered.start == low->covered.start) &&
	       (!high || covered.end >= high->covered.end);
}

static const char *refuse_neighbours(const struct window_choice *choice, struct range covered,
				     size_t *cost)
{
	for (uint64_t address = covered.start; address < covered.end; address++) {
		struct site *other = map_get(&choice->engine->space->sites, address);

		if (map_get(&choice->engine->islands, address))
			return no_room;
		if (other && eligibility_of_site(choice->engine, other))
			return "a trap stands too close to it";
		*cost += other ? COST_OF_OTHER_SITE : 0;
	}
	return NULL;
}

/* A tracer that is killed in a write has done all of it that is in one page, or none. */
static bool is_written_at_once(struct range code)
{
	return code.start / SMALLEST_PAGE == (code.end - 1) / SMALLEST_PAGE;
}

static const char *refuse_span(const struct window_choice *choice, struct index_span span,
			       size_t *cost)
{
	struct range covered = covered_by(choice, span);

	if (!is_written_at_once(covered))
		return "a jump there would lie in two pages";
	*cost = covered.end - covered.start;
	for (size_t i = span.first; i < span.end; i++) {
		if (!jump_can_move(&choice->block->instructions[i]))
			return "an instruction there cannot be moved";
		if (i > span.first &&
		    interrupted_at(choice->engine, choice->module, address_of(choice, i)))
			return "a signal handler may return into the middle of the jump";
		*cost += choice->block->instructions[i].flow == FLOW_CALL ? COST_OF_CALL : 0;
	}
	return refuse_neighbours(choice, covered, cost);
}

static const char *explain_lack_of_room(const struct basic_block *block)
{
	return block->is_doubtful ? "the branches of its function are not all known" : no_room;
}

/* Tries the shortest window from each instruction up to the site's. */
static const char *choose_span(const struct window_choice *choice, struct index_span *best)
{
	const struct basic_block *block = choice->block;
	size_t last_end = block->count - choice->ends_at_syscall;
	size_t least_end = LESSER(block->middle + 1, last_end);
	const char *refusal = explain_lack_of_room(block);
	size_t best_cost = SIZE_MAX, cost;

	for (size_t first = least_end; first-- > 0;) {
		struct index_span span = { first, least_end };

		while (room_in(choice, span) < choice->jump_size && span.end < last_end)
			span.end++;
		if (room_in(choice, span) < choice->jump_size || !absorb_patches(choice, &span))
			continue;

		const char *reason = refuse_span(choice, span, &cost);
		if (reason) {
			refusal = reason;
		} else if (cost < best_cost) {
			best_cost = cost;
			*best = span;
		}
		if (address_of(choice, least_end) - address_of(choice, first) >= choice->jump_size)
			break;
	}
	return best_cost == SIZE_MAX ? refusal : NULL;
}

static bool can_hold_island(const struct jump_engine *engine, struct range covered, uint64_t island)
{
	for (uint64_t address = island; address < island + JUMP_SIZE; address++)
		if (range_contains(covered, address) || patch_covering(engine, address) ||
		    map_get(&engine->islands, address) || map_get(&engine->space->sites, address))
			return false;
	return is_written_at_once((struct range){ island, island + JUMP_SIZE });
}

/* 0 if there is none. */
static uint64_t choose_island(const struct window_choice *choice, const struct site *site,
			      struct range covered)
{
	uint64_t bias = choice->module->bias;
	const struct address_list *islands =
		survey_islands(choice->module->image->survey, site->address - bias);
	struct jump_code unused;

	VECTOR_EACH(island, islands)
		if (can_hold_island(choice->engine, covered, bias + *island) &&
		    jump_write_short_branch(covered.start, bias + *island, &unused))
			return bias + *island;
	return 0;
}

static bool ends_at_hooked_syscall(const struct window_choice *choice)
{
	size_t last = choice->block->count - 1;
	struct site *site = map_get(&choice->engine->space->sites, address_of(choice, last));

	return choice->block->instructions[last].flow == FLOW_SYSCALL && site &&
	       site_awaits_syscall(choice->engine, site);
}

/* The kernel aborts a restartable sequence (rseq) only if it finds the pc inside the original. */
static const char *refuse_module(const struct module *module)
{
	if (module->is_vdso)
		return "it is in the vDSO";
	if (survey_has_critical_sections(module->image->survey))
		return "its file has restartable sequences";
	return NULL;
}

void window_survey_module(const struct module *module)
{
	if (!refuse_module(module))
		survey_read_arrivals(module->image->survey);
}

void window_survey(const struct site *site)
{
	struct basic_block block;
	struct window_choice choice = { .module = site->module, .block = &block };
	uint64_t address = site->address - site->module->bias;

	if (refuse_module(site->module))
		return;
	survey_basic_block(site->module->image->survey, address, &block);
	if (block.count > 0 && room_in(&choice, (struct index_span){ 0, block.count }) < JUMP_SIZE)
		survey_islands(site->module->image->survey, address);
}

const char *window_choose(struct jump_engine *engine, struct site *site, struct window *out)
{
	struct window_choice choice = { engine, site->module, &out->block, JUMP_SIZE, false };
	const char *refusal = refuse_module(site->module);
	struct index_span span = { 0 };

	if (refusal)
		return refusal;
	survey_basic_block(site->module->image->survey, site->address - site->module->bias,
			   &out->block);
	if (out->block.count == 0)
		return "its bytes are also data, or part of another instruction";
	choice.ends_at_syscall = ends_at_hooked_syscall(&choice);
	refusal = choose_span(&choice, &span);
	out->island = 0;
	choice.jump_size = refusal ? JUMP_SHORT_SIZE : JUMP_SIZE;
	if (refusal && !choose_span(&choice, &span))
		out->island = choose_island(&choice, site, covered_by(&choice, span));
	out->first = span.first;
	out->end = span.end;
	out->covered = covered_by(&choice, span);
	return out->island ? NULL : refusal;
}
