/* The agent's side of tracer/probe/locks.h. The words of a note are its step's arguments. */
#include "tracer/engine/jump/agent/agent.h"

void agent_note_lock(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	struct lock_hit hit = {
		.firing = &buffer->firing,
		.sp = buffer->anchor.saved.words[buffer->program->stack_pointer.base],
	};

	for (size_t i = 0; i < LOCK_NOTE_WORDS; i++)
		if (i < step->argument_count)
			hit.words[i] = agent_operand(buffer, &step->arguments[i]);
	locks_note(&buffer->locks, step->lock, &hit);
}
