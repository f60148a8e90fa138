/*
 * Following calls in the target: returns that are held until a tail call has ended, --under and
 * --depth. tracer/probe/tail_calls.c and narrow.c say what they mean.
 *
 * Each function that gives a bool gives false to bail out, and has then changed nothing that the
 * tracer would change again.
 */
#include "tracer/engine/jump/agent/agent.h"

struct resumption_point {
	uint64_t pc, sp;
};

static uint64_t stack_pointer(const struct shared_thread_buffer *buffer)
{
	return buffer->anchor.saved.words[buffer->program->stack_pointer.base];
}

/*
 * Where the caller goes on, of the call that is about to begin, is in progress, or has just
 * ended.
 */
static struct resumption_point resumption_of(struct shared_thread_buffer *buffer,
					     const struct plan_step *step)
{
	struct resumption_point point = { step->resume_pc, stack_pointer(buffer) };

	if (!point.pc) {
		buffer->firing.operations->read(&buffer->firing, point.sp, &point.pc,
						sizeof point.pc);
		point.sp += buffer->program->return_address_size;
	}
	return point;
}

/* A function that a tail call has reached counts as deeper than the one whose return is held. */
static bool frame_at(const struct shared_thread_buffer *buffer, uint64_t sp, uint64_t *frame)
{
	const struct held_table *table = buffer->held_table;
	uint64_t resume_sp = sp + buffer->program->return_address_size;
	size_t index = held_index(resume_sp);

	*frame = sp - (table->owners[index] == resume_sp ? table->slots[index].count : 0);
	return !READ_ONCE(table->in_tracer[index].live);
}

bool agent_find_frame(const struct shared_thread_buffer *buffer, const struct plan_step *step,
		      uint64_t *frame)
{
	*frame = 0;
	return !step->has_frame || frame_at(buffer, stack_pointer(buffer), frame);
}

/* --- Held returns --- */

static void free_slot(struct held_table *table, size_t index)
{
	table->slots[index].count = 0;
	__atomic_store_n(&table->owners[index], 0, __ATOMIC_RELEASE);
}

bool agent_hold_return(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	struct held_table *table = buffer->held_table;
	struct resumption_point resume = resumption_of(buffer, step);
	size_t index = held_index(resume.sp);
	struct held_slot *slot = &table->slots[index];
	uint64_t owner = READ_ONCE(table->owners[index]), nobody = 0;

	if (READ_ONCE(table->in_tracer[index].all) ||
	    !held_caller_is_known(table, held_caller_key(resume.pc, CALLER_OF_HELD_RETURN)))
		return false;
	if (owner != resume.sp &&
	    !__atomic_compare_exchange_n(&table->owners[index], &nobody, resume.sp, false,
					 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return false;

	uint32_t count = slot->resume_pc == resume.pc ? slot->count : 0;
	if (count >= MOST_HELD_IN_SLOT)
		return false;
	if (count == 0)
		slot->begun_at = READ_ONCE(table->clock);
	slot->resume_pc = resume.pc;
	slot->tid = buffer->tid;
	slot->returns[count].step = step;
	slot->returns[count].probe_id = step->probe_id;
	slot->returns[count].offset = step->exit_offset;
	slot->count = count + 1;
	return true;
}

static bool has_chain(const struct held_table *table, struct resumption_point resume)
{
	size_t index = held_index(resume.sp);

	return READ_ONCE(table->owners[index]) == resume.sp &&
	       table->slots[index].resume_pc == resume.pc;
}

/* A return stays in its slot until it has fired, so that the tracer finds it after a bail-out. */
bool agent_fire_held_returns(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	struct held_table *table = buffer->held_table;
	struct resumption_point resume = resumption_of(buffer, step);
	size_t index = held_index(resume.sp);
	struct held_slot *slot = &table->slots[index];

	if (!has_chain(table, resume))
		return !READ_ONCE(table->in_tracer[index].all);
	for (uint32_t count = LESSER(slot->count, MOST_HELD_IN_SLOT); count > 0;
	     slot->count = --count) {
		uint64_t frame = resume.sp - buffer->program->return_address_size - (count - 1);

		if (!agent_fire_probe(buffer, slot->returns[count - 1].step, frame))
			return false;
	}
	free_slot(table, index);
	return true;
}

bool agent_drop_held_returns(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	struct resumption_point resume = resumption_of(buffer, step);
	size_t index = held_index(resume.sp);

	if (has_chain(buffer->held_table, resume))
		free_slot(buffer->held_table, index);
	return !READ_ONCE(buffer->held_table->in_tracer[index].all);
}

/* --- --under and --depth --- */

bool agent_begin_under(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	struct resumption_point resume = resumption_of(buffer, step);
	uint64_t frame;

	if (!frame_at(buffer, stack_pointer(buffer), &frame))
		return false;
	if (narrowing_is_under(&buffer->hit_state->narrowing, frame + 1))
		return true;
	if (!held_caller_is_known(buffer->held_table, held_caller_key(resume.pc, CALLER_OF_UNDER)))
		return false;
	narrowing_begin(buffer->hit_state, resume.pc, resume.sp, frame);
	return true;
}

void agent_end_under(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	narrowing_note_resumption(&buffer->hit_state->narrowing, step->resume_pc,
				  stack_pointer(buffer));
}

enum admission agent_admit(struct shared_thread_buffer *buffer, uint64_t call_frame)
{
	const struct plan_program *program = buffer->program;
	struct hit_state *state = buffer->hit_state;
	uint64_t frame = call_frame ? call_frame : stack_pointer(buffer);

	if (program->has_under && !narrowing_is_under(&state->narrowing, frame))
		return OUTSIDE;
	if (state->narrowing.is_binding)
		return ONLY_TRACER_KNOWS;
	return !program->depth || narrowing_is_within(state, program->depth, frame, call_frame != 0)
		       ? ADMITTED
		       : TOO_DEEP;
}
