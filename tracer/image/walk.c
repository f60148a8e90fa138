/*
 * Following direct branches.
 *
 * What comes after a call is code only if the callee returns, which cannot be known in general. So
 * it is walked last, and taken for code unless something says that it is data.
 */
#include "tracer/image/layout.h"
#include "tracer/image/outline.h"
#include "tracer/image/sweep.h"

enum { LONGEST_EXCLUSIVE_SEQUENCE = 32, MOST_EXCLUSIVE_BRANCHES = 4 }; /* instructions */

static void add_junction(struct outline *outline, uint64_t address, enum junction_kind kind,
			 uint64_t target)
{
	struct junction *junction = ARENA_NEW(&outline->arena, struct junction);

	*junction = (struct junction){ .address = address, .kind = kind, .target = target };
	vector_push(&outline->junctions, junction);
	if (!map_get(&outline->junction_by_address, address))
		map_put(&outline->junction_by_address, address, junction);
}

static bool adopt_if_own(struct outline *outline, uint64_t target)
{
	struct layout *layout = outline->layout;
	const struct symbol *symbol = object_symbol_at(layout->object, target);

	if ((symbol && symbol->kind == SYMBOL_FRAGMENT) ||
	    layout_is_fragment_of(layout, outline_body(outline), target))
		return outline_adopt(outline, target, true);
	return layout_leads_back(layout, outline_body(outline), target) &&
	       outline_adopt(outline, target, false);
}

static void follow_jump(struct outline *outline, const struct instruction *jump)
{
	if (jump->indirect)
		add_junction(outline, jump->address, JUNCTION_INDIRECT, 0);
	else if (jump->target == outline->entry)
		add_junction(outline, jump->address, JUNCTION_LOOP, 0);
	else if (outline_part_at(outline, jump->target) || adopt_if_own(outline, jump->target))
		vector_push(&outline->to_walk, jump->target);
	else
		add_junction(outline, jump->address, JUNCTION_DEPARTURE, jump->target);
}

bool outline_is_subroutine_call(const struct outline *outline, const struct instruction *call)
{
	return !call->indirect && call->target != outline->entry &&
	       range_contains(outline_body(outline), call->target);
}

/* A call within the function may be only a way to get an address, even that of data after it. */
static void follow_call(struct outline *outline, const struct instruction *call)
{
	if (outline_is_subroutine_call(outline, call)) {
		vector_push(&outline->subroutine_sequels, call->address + call->size);
		outline->calls_itself_within = true;
		vector_push(&outline->to_walk, call->target);
	} else {
		vector_push(&outline->to_resume, call->address);
	}
}

static void note_mention(struct outline *outline, const struct instruction *instruction)
{
	if (instruction->mention != outline->entry &&
	    outline_part_at(outline, instruction->mention) &&
	    (!instruction->mention_is_absolute ||
	     object_has_fixed_address(outline->layout->object))) {
		outline_mark(outline, instruction->mention, MARK_MENTIONED);
		outline->mentions_itself = true;
	}
}

/*
 * Marks the paths from here to an exclusive store, and says whether there is one. On a path that
 * gives up instead, as a comparison that fails does, a trap does no harm.
 */
static bool mark_paths_to_store(struct outline *outline, uint64_t address, int length, int branches)
{
	struct instruction step;

	if (length == LONGEST_EXCLUSIVE_SEQUENCE || branches > MOST_EXCLUSIVE_BRANCHES ||
	    !outline_decode(outline, address, &step) || step.role == ROLE_EXCLUSIVE_LOAD)
		return false;

	bool is_branch = step.flow == FLOW_JUMP && !step.indirect;
	bool leads = step.role == ROLE_EXCLUSIVE_STORE;

	branches += is_branch;
	if (!leads && instruction_goes_on(&step))
		leads = mark_paths_to_store(outline, address + step.size, length + 1, branches);
	if (is_branch)
		leads |= mark_paths_to_store(outline, step.target, length + 1, branches);
	if (leads)
		outline_mark(outline, address, MARK_EXCLUSIVE);
	return leads;
}

/* Says whether to go straight on to the next instruction. */
static bool visit(struct outline *outline, const struct instruction *instruction)
{
	if (instruction->mention)
		note_mention(outline, instruction);
	if (instruction->role == ROLE_EXCLUSIVE_LOAD)
		mark_paths_to_store(outline, instruction->address + instruction->size, 0, 0);

	switch (instruction->flow) {
	case FLOW_ONWARD:
		return true;
	case FLOW_JUMP:
		follow_jump(outline, instruction);
		return instruction->conditional;
	case FLOW_CALL:
		follow_call(outline, instruction);
		return false;
	case FLOW_RETURN:
		add_junction(outline, instruction->address, JUNCTION_RETURN, 0);
		return false;
	case FLOW_SYSCALL:
		add_junction(outline, instruction->address, JUNCTION_SYSCALL, 0);
		break;
	case FLOW_HALT:
		break;
	}
	vector_push(&outline->to_resume, instruction->address);
	return false;
}

static void walk_straight(struct outline *outline, struct part *part, uint64_t address)
{
	struct instruction instruction;

	for (uint64_t offset = address - part->range.start; !(part->marks[offset] & MARK_START);) {
		if (!instruction_decode(part->bytes + offset, part->range.end - address, address,
					&instruction)) {
			outline_refuse(outline, address, "an instruction cannot be decoded");
			return;
		}
		part->marks[offset] |= MARK_START;
		for (size_t i = 1; i < instruction.size; i++)
			part->marks[offset + i] |= MARK_INSIDE;
		if (!visit(outline, &instruction))
			return;

		offset += instruction.size;
		address += instruction.size;
		if (address == part->range.end) {
			add_junction(outline, instruction.address, JUNCTION_DEPARTURE, 0);
			return;
		}
	}
}

static void walk_target(struct outline *outline, uint64_t address)
{
	/* Only a landing pad can be outside: clang puts them all in the cold part. */
	if (!outline_part_at(outline, address) && !outline_adopt(outline, address, true))
		return;
	outline_mark(outline, address, MARK_TARGET);
	walk_straight(outline, outline_part_at(outline, address), address);
}

/*
 * The bytes after a call have their address taken. They are either a label that the call returns
 * to, or data after a call that never returns.
 */
static bool is_return_label(struct outline *outline, const struct instruction *before,
			    uint64_t address)
{
	if (before->flow == FLOW_HALT || gaps_likeness(outline, address) == UNLIKE_CODE)
		return false;
	if (before->flow == FLOW_SYSCALL)
		return true;

	enum ending ending =
		before->indirect ? ENDING_UNKNOWN : layout_ending(outline->layout, before->target);
	if (ending == ENDING_UNKNOWN)
		outline_mark(outline, address, MARK_UNDECIDED);
	return ending == ENDING_RETURN;
}

static bool has_sequel(struct outline *outline, const struct part *part,
		       const struct instruction *before)
{
	struct instruction next = *before;

	do {
		uint64_t address = next.address + next.size;

		if (address == part->range.end)
			return false;

		unsigned marks = part->marks[address - part->range.start];
		if (marks & MARK_START)
			return true;
		if (marks & (MARK_DATA | MARK_INSIDE))
			return false;
		if (marks & MARK_MENTIONED)
			return is_return_label(outline, before, address);

		/* A signal handler may step over a trap, or over an undefined instruction. */
		if (!outline_decode(outline, address, &next))
			return before->flow != FLOW_HALT;
	} while (next.role == ROLE_PADDING);
	return before->flow != FLOW_HALT || gaps_likeness(outline, next.address) != UNLIKE_CODE;
}

static void resume_after(struct outline *outline, uint64_t address)
{
	struct part *part = outline_part_at(outline, address);
	struct instruction before;

	if (outline_decode(outline, address, &before) && has_sequel(outline, part, &before))
		walk_straight(outline, part, address + before.size);
}

void walk_from(struct outline *outline, uint64_t address)
{
	vector_push(&outline->to_walk, address);
	while (outline->to_walk.count > 0 || outline->to_resume.count > 0) {
		if (outline->to_walk.count > 0)
			walk_target(outline, vector_pop(&outline->to_walk));
		else
			resume_after(outline, vector_pop(&outline->to_resume));
	}
}
