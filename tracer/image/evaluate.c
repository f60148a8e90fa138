/*
 * Following the registers through a function, by abstract interpretation.
 *
 * Each branch target keeps a state that covers all the ways to it. A block is run again whenever
 * its state widens, which can happen only a few times. A jump table has a state too, so that the
 * hundreds of jumps and cases of an interpreter need not be joined each with each.
 */
#include "tracer/image/outline.h"
#include "tracer/image/state.h"
#include "tracer/image/sweep.h"
#include "tracer/image/table.h"
#include "tracer/image/value.h"

struct block {
	uint64_t address;
	struct jump_table *table; /* if it stands for one, instead of an address */
	struct state state;
	bool is_reached, is_queued;
	bool is_doubtful; /* it has been reached only by returning from calls */
};

struct queue {
	VECTOR_FIELDS(struct block *);
	size_t done;
};

struct evaluation {
	struct outline *outline;
	struct arena arena;
	struct map blocks; /* by address */
	VECTOR(struct block *) tables;
	struct block strays; /* the code in gaps, where a jump with unknown targets may lead */
	struct queue sure, doubtful;
};

static bool stacks_differ(const struct state *a, const struct state *b)
{
	struct abstract_value left = state_stack(a);
	struct abstract_value right = state_stack(b);

	return left.origin == ORIGIN_STACK && right.origin == ORIGIN_STACK &&
	       value_is_constant(left) && value_is_constant(right) && left.base != right.base;
}

/*
 * The code after a call of abort() belongs to some other block, often with another depth of stack.
 * So the path that returns from a call is tried last, and yields to any other that disagrees with
 * it.
 */
static void flow_into(struct evaluation *evaluation, struct block *block, const struct state *state,
		      bool after_call)
{
	bool disagrees = block->is_reached && stacks_differ(&block->state, state);

	if (disagrees && after_call)
		return;
	if (!block->is_reached || (disagrees && block->is_doubtful)) {
		block->state = *state;
		block->is_reached = true;
		block->is_doubtful = after_call;
	} else {
		block->is_doubtful &= after_call;
		if (!state_join(&block->state, state))
			return;
	}
	if (!block->is_queued)
		vector_push(block->is_doubtful ? &evaluation->doubtful : &evaluation->sure, block);
	block->is_queued = true;
}

static void flow_to(struct evaluation *evaluation, uint64_t address, const struct state *state,
		    bool after_call)
{
	struct block *block = map_get(&evaluation->blocks, address);

	if (!block) {
		if (!(outline_marks(evaluation->outline, address) & MARK_START))
			return;
		block = ARENA_NEW(&evaluation->arena, struct block);
		block->address = address;
		map_put(&evaluation->blocks, address, block);
	}
	flow_into(evaluation, block, state, after_call);
}

static struct junction *observe(struct evaluation *evaluation, uint64_t address,
				const struct state *state)
{
	struct junction *junction = map_get(&evaluation->outline->junction_by_address, address);

	if (!junction)
		return NULL;
	if (!junction->is_evaluated) {
		junction->stack = state_stack(state);
		junction->number = state->registers[effect_syscall_register];
		junction->is_evaluated = true;
	}
	value_join(&junction->stack, &state->registers[EFFECT_STACK_POINTER]);
	value_join(&junction->number, &state->registers[effect_syscall_register]);
	return junction;
}

static struct block *table_for(struct evaluation *evaluation, struct abstract_value operand)
{
	VECTOR_EACH(known, &evaluation->tables)
		if (value_equal(&(*known)->table->operand, &operand))
			return *known;

	struct block *block = ARENA_NEW(&evaluation->arena, struct block);
	block->table = ARENA_NEW(&evaluation->arena, struct jump_table);
	jump_table_read(evaluation->outline, operand, block->table);
	vector_push(&evaluation->tables, block);
	return block;
}

static void run_indirect_jump(struct evaluation *evaluation, struct junction *junction,
			      const struct state *state)
{
	struct block *block = table_for(evaluation, state->registers[EFFECT_PC]);
	const struct jump_table *table = block->table;

	junction->dispatches |= table->targets.count > 0;
	junction->is_open |= !table->is_whole;
	junction->may_leave |= table->may_leave;
	junction->may_loop |= table->has_entry;
	flow_into(evaluation, block, state, false);

	/*
	 * If the jump is a tail call, its stack is not that of the code in the gaps, so it counts
	 * as doubtful.
	 */
	if (!table->is_whole)
		flow_into(evaluation, &evaluation->strays, state,
			  !value_is_in_frame(junction->stack));
}

static void run_direct_jump(struct evaluation *evaluation, const struct instruction *jump,
			    enum effect_test test, struct state *state)
{
	if (test == TEST_OTHER) {
		flow_to(evaluation, jump->target, state, false);
		return;
	}

	struct state taken = *state;
	state_assume(&taken, test, true);
	state_assume(state, test, false);
	flow_to(evaluation, jump->target, &taken, false);
}

static void run_call(struct evaluation *evaluation, const struct instruction *call,
		     struct effect effect, struct state *state)
{
	struct outline *outline = evaluation->outline;

	if (outline_is_subroutine_call(outline, call)) {
		struct state inside = *state;

		state_move_stack(&inside, effect.stack_change);
		flow_to(evaluation, call->target, &inside, false);
	}
	effect.stack_change = 0;
	state_apply(state, &effect, outline);
	VECTOR_EACH(pad, &outline->pads)
		if (range_contains(pad->calls, call->address))
			flow_to(evaluation, pad->address, state, true);
}

static void run_instruction(struct evaluation *evaluation, const struct instruction *instruction,
			    struct state *state)
{
	struct junction *junction = NULL;
	struct effect effect;

	instruction_effect(instruction, &effect);
	if (instruction->flow == FLOW_CALL) {
		run_call(evaluation, instruction, effect, state);
		return;
	}
	if (instruction->flow != FLOW_ONWARD ||
	    !outline_marks(evaluation->outline, instruction->address + instruction->size))
		junction = observe(evaluation, instruction->address, state);

	state->registers[EFFECT_PC] = value_unknown;
	state_apply(state, &effect, evaluation->outline);
	if (instruction->flow == FLOW_JUMP && !instruction->indirect)
		run_direct_jump(evaluation, instruction, effect.test, state);
	else if (instruction->flow == FLOW_JUMP && junction)
		run_indirect_jump(evaluation, junction, state);
}

static void run_block(struct evaluation *evaluation, const struct block *block)
{
	const struct part *part = outline_part_at(evaluation->outline, block->address);
	struct sweep sweep = sweep_over(evaluation->outline->layout->object,
					(struct range){ block->address, part->range.end });
	const struct instruction *instruction = &sweep.instruction;
	struct state state = block->state;
	bool after_call = false;

	while (sweep_next(&sweep)) {
		run_instruction(evaluation, instruction, &state);
		if (sweep.left.start == part->range.end ||
		    (!instruction_goes_on(instruction) && instruction->flow != FLOW_HALT))
			return;

		unsigned marks = part->marks[sweep.left.start - part->range.start];
		after_call = instruction->flow == FLOW_CALL || instruction->flow == FLOW_HALT ||
			     (after_call && instruction->role == ROLE_PADDING);
		if (marks & MARK_TARGET)
			flow_to(evaluation, sweep.left.start, &state, after_call);
		if (marks & MARK_TARGET || !(marks & MARK_START))
			return;
	}
}

static struct block *next_block(struct evaluation *evaluation)
{
	struct queue *queue = evaluation->sure.done < evaluation->sure.count
				      ? &evaluation->sure
				      : &evaluation->doubtful;

	return queue->done < queue->count ? queue->items[queue->done++] : NULL;
}

static void run_all(struct evaluation *evaluation)
{
	for (struct block *block; (block = next_block(evaluation));) {
		block->is_queued = false;
		if (!block->table) {
			run_block(evaluation, block);
			continue;
		}
		VECTOR_EACH(target, &block->table->targets)
			flow_to(evaluation, *target, &block->state, false);
	}
}

static void forget_observations(struct outline *outline)
{
	outline->mentions.count = 0;
	VECTOR_EACH(each, &outline->junctions) {
		struct junction *junction = *each;

		*junction = (struct junction){ .address = junction->address,
					       .kind = junction->kind,
					       .target = junction->target };
	}
}

void evaluate_registers(struct outline *outline)
{
	struct jump_table strays = { .targets = outline->strays };
	struct evaluation evaluation = { .outline = outline, .strays.table = &strays };
	struct state entry;

	forget_observations(outline);
	state_at_entry(&entry);
	flow_to(&evaluation, outline->entry, &entry, false);
	run_all(&evaluation);
	outline->is_evaluated = true;

	VECTOR_EACH(block, &evaluation.tables)
		vector_deinit(&(*block)->table->targets);
	vector_deinit(&evaluation.tables);
	vector_deinit(&evaluation.sure);
	vector_deinit(&evaluation.doubtful);
	map_deinit(&evaluation.blocks);
	arena_deinit(&evaluation.arena);
}
