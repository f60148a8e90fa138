/*
 * The bytes of a function that no branch is known to reach.
 *
 * Most are padding. Others are data, which a trap would corrupt, or code that is reached in some
 * way that evaluation could not follow, whose exits must not be missed: the labels of a threaded
 * interpreter, a receiver of __builtin_longjmp, the place where Go resumes after recover().
 */
#include "tracer/image/layout.h"
#include "tracer/image/outline.h"
#include "tracer/image/sweep.h"
#include "tracer/image/value.h"

enum {
	WELL_AIMED_SIZE = 4, /* a branch this long hardly hits an instruction by chance */
	MOST_WORDS_BETWEEN_LABELS = 4,
};

static enum code_likelihood likeness_of_branch(const struct outline *outline,
					       const struct instruction *branch)
{
	unsigned marks = outline_marks(outline, branch->target);

	if (!object_code_range_at(outline->layout->object, branch->target) ||
	    (!(marks & MARK_START) && marks & (MARK_INSIDE | MARK_DATA)))
		return UNLIKE_CODE;
	if (branch->size >= WELL_AIMED_SIZE &&
	    (marks & MARK_START || layout_is_callable(outline->layout, branch->target)))
		return SURELY_CODE;
	return LIKE_CODE;
}

static enum code_likelihood likeness_of(const struct outline *outline,
					const struct instruction *instruction)
{
	if (instruction->role == ROLE_UNLIKELY)
		return UNLIKE_CODE;
	for (size_t i = 0; i < instruction->size; i++)
		if (outline_marks(outline, instruction->address + i) & (MARK_CODE | MARK_DATA))
			return UNLIKE_CODE;
	if ((instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL) &&
	    !instruction->indirect)
		return likeness_of_branch(outline, instruction);
	return LIKE_CODE;
}

enum code_likelihood gaps_likeness(const struct outline *outline, uint64_t address)
{
	enum code_likelihood likeness = LIKE_CODE;
	struct instruction instruction;

	while (outline_decode(outline, address, &instruction)) {
		enum code_likelihood own = likeness_of(outline, &instruction);

		if (own == UNLIKE_CODE)
			break;
		likeness = GREATER(likeness, own);
		address += instruction.size;
		if (!instruction_goes_on(&instruction) || instruction.flow == FLOW_CALL ||
		    outline_marks(outline, address) & MARK_START)
			return likeness;
	}
	return UNLIKE_CODE;
}

/* Moves *address to the next gap that is more than padding. */
static bool seek_gap(const struct outline *outline, const struct part *part, uint64_t *address)
{
	struct instruction instruction;

	while (*address < part->range.end) {
		unsigned marks = part->marks[*address - part->range.start];

		if (marks & MARK_CODE)
			++*address;
		else if (!(marks & (MARK_MENTIONED | MARK_DATA)) &&
			 outline_decode(outline, *address, &instruction) &&
			 instruction.role == ROLE_PADDING)
			*address += instruction.size;
		else
			return true;
	}
	return false;
}

/* Moves *address past what is not known to be code, up to the next place that something names. */
static void skip_gap(const struct part *part, uint64_t *address)
{
	do
		++*address;
	while (*address < part->range.end &&
	       !(part->marks[*address - part->range.start] & (MARK_CODE | MARK_MENTIONED)));
}

bool gaps_exist(const struct outline *outline)
{
	VECTOR_EACH(part, &outline->parts) {
		uint64_t address = (*part)->range.start;

		if ((*part)->is_exclusive && seek_gap(outline, *part, &address))
			return true;
	}
	return false;
}

/* The ways in which control might reach a gap. */
struct reach {
	bool has_open_jump;
	bool has_open_dispatch; /* one that surely stays inside, at least at times */
	bool has_subroutine_return;
};

static struct reach reach_of(const struct outline *outline)
{
	struct reach reach = { 0 };

	VECTOR_EACH(each, &outline->junctions) {
		const struct junction *junction = *each;
		bool is_framed = value_is_in_frame(junction->stack);

		if (junction->kind == JUNCTION_RETURN && is_framed)
			reach.has_subroutine_return = outline->calls_itself_within;
		if (junction->kind != JUNCTION_INDIRECT ||
		    (junction->is_evaluated && !junction->is_open))
			continue;
		reach.has_open_jump = true;
		reach.has_open_dispatch |=
			junction->dispatches || is_framed || outline->strays.count > 0;
	}
	return reach;
}

/*
 * The function takes this address, which may be that of an array of its own labels, as for a
 * computed goto. Marks those labels.
 */
static void mark_labels_in(struct outline *outline, uint64_t address)
{
	uint64_t pointer;

	for (int misses = 0; misses < MOST_WORDS_BETWEEN_LABELS &&
			     object_pointer_at(outline->layout->object, address, &pointer);
	     address += sizeof pointer) {
		misses = outline_part_at(outline, pointer) ? 0 : misses + 1;
		outline_mark(outline, pointer, MARK_MENTIONED);
	}
}

static bool is_code(const struct outline *outline, const struct part *part, struct reach reach,
		    uint64_t address)
{
	unsigned marks = outline_marks(outline, address);
	enum code_likelihood likeness = gaps_likeness(outline, address);

	if (likeness == UNLIKE_CODE)
		return false;
	if (marks & MARK_MENTIONED)
		return reach.has_open_jump || likeness == SURELY_CODE;
	return part->is_exclusive && (reach.has_open_dispatch || likeness == SURELY_CODE);
}

static bool resume_subroutine_calls(struct outline *outline)
{
	bool resumed = false;

	while (outline->subroutine_sequels.count > 0) {
		uint64_t sequel = vector_pop(&outline->subroutine_sequels);

		if (outline_part_at(outline, sequel) &&
		    !(outline_marks(outline, sequel) & MARK_START)) {
			walk_from(outline, sequel);
			resumed = true;
		}
	}
	return resumed;
}

bool gaps_fill(struct outline *outline)
{
	struct reach reach = reach_of(outline);
	size_t known = outline->strays.count;

	if (reach.has_subroutine_return && resume_subroutine_calls(outline))
		return true;
	if (reach.has_open_jump && (gaps_exist(outline) || !outline->parts.items[0]->is_exclusive))
		VECTOR_EACH(mention, &outline->mentions)
			mark_labels_in(outline, *mention);

	for (size_t i = 0; i < outline->parts.count; i++) {
		const struct part *part = outline->parts.items[i];

		for (uint64_t address = part->range.start; seek_gap(outline, part, &address);
		     skip_gap(part, &address))
			if (is_code(outline, part, reach, address)) {
				vector_push(&outline->strays, address);
				walk_from(outline, address);
			}
	}
	return outline->strays.count > known;
}

static bool is_doubtful(const struct outline *outline, struct reach reach, uint64_t address)
{
	unsigned marks = outline_marks(outline, address);

	if (marks & MARK_DATA)
		return false;
	if (gaps_likeness(outline, address) == UNLIKE_CODE)
		return reach.has_open_dispatch && !(marks & MARK_MENTIONED);
	return reach.has_open_jump || marks & MARK_UNDECIDED;
}

void gaps_refuse_doubtful(struct outline *outline)
{
	struct reach reach = reach_of(outline);

	VECTOR_EACH(part, &outline->parts)
		for (uint64_t address = (*part)->range.start;
		     (*part)->is_exclusive && seek_gap(outline, *part, &address);
		     skip_gap(*part, &address))
			if (is_doubtful(outline, reach, address))
				outline_refuse(outline, address, "code cannot be told from data");
}
