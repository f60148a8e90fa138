/*
 * One hit in the target. The steps of the plan run in order until one needs the tracer: a clause
 * has faulted, a predicate holds whose body cannot run here, or the step is one of the tracer's
 * hooks. The thread then bails out, and the tracer does all the rest of that hit.
 */
#include "tracer/engine/jump/agent/agent.h"

static NOT_INLINED void adopt_program(struct shared_thread_buffer *buffer,
				      const struct plan_program *program)
{
	struct machine *machine = &buffer->machine;

	buffer->program = program;
	buffer->image = program->image;
	buffer->areas[AREA_CONSTANTS] = program->constants;
	buffer->areas[AREA_GLOBAL_ELEMENTS] = program->global_elements;
	buffer->true_globals = program->globals;
	buffer->true_globals.enlarge = area_cannot_enlarge;
	buffer->globals_version = UINT64_MAX; /* it may use more of them */
	buffer->firing.operations = &agent_firing_operations;

	machine->operations = &agent_machine_operations;
	machine->image = &buffer->image;
	machine->state = &buffer->state;
	machine->firing = &buffer->firing;
	for (size_t id = 0; id < AREA_COUNT; id++) {
		buffer->areas[id].enlarge = area_cannot_enlarge;
		machine->areas[id] = &buffer->areas[id];
	}
}

/* These give false to bail out. */
static bool run_clauses(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	for (uint32_t i = 0; i < step->clause_count; i++) {
		const struct plan_clause *clause = &step->clauses[i];
		enum machine_outcome outcome = machine_run_translation(
			&buffer->machine, &clause->routine, clause->translation);

		if (outcome != MACHINE_DONE) {
			buffer->bail_out.clause = i;
			buffer->bail_out.point = outcome == MACHINE_FAULTED ? AT_FAULT : AT_BODY;
			buffer->bail_out.fault = buffer->machine.fault;
			buffer->bail_out.timestamp = buffer->machine.timestamp;
			return false;
		}
	}
	return true;
}

static bool run_firing(struct shared_thread_buffer *buffer, const struct plan_step *step,
		       uint64_t frame)
{
	if ((step->needs.reads_execname && !READ_ONCE(buffer->has_execname)) ||
	    ((step->needs.reads_globals || step->needs.locks_globals) &&
	     !agent_take_globals(buffer, step->needs)))
		return false;
	buffer->step = step;
	buffer->machine.probe_id = step->probe_id;
	buffer->machine.probe_names = step->names;
	machine_begin_firing(&buffer->machine);
	if (step->needs.records) {
		buffer->image.record_details = buffer->record_details;
		buffer->firing.frame = frame;
	}
	if (step->needs.aggregates)
		agent_claim_deltas(buffer);

	bool is_done = run_clauses(buffer, step);
	agent_release_deltas(buffer);

	/* Only now, since the records of one firing are shown together. */
	if (step->needs.records)
		agent_give_records(buffer);

	/* At a bail-out the lock passes to the tracer, so that the whole firing is atomic. */
	if (step->needs.locks_globals && is_done)
		agent_release_globals(buffer);
	return is_done;
}

bool agent_fire_probe(struct shared_thread_buffer *buffer, const struct plan_step *step,
		      uint64_t frame)
{
	if (buffer->program != step->program)
		adopt_program(buffer, step->program);

	enum admission admission = step->needs.is_narrowed ? agent_admit(buffer, frame) : ADMITTED;
	if (admission == ONLY_TRACER_KNOWS ||
	    (admission == ADMITTED && !run_firing(buffer, step, frame)))
		return false;
	if (step->is_return && step->program->depth && admission != OUTSIDE)
		narrowing_note_return(buffer->hit_state, step->program->depth, frame);
	return true;
}

static bool fire_here(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	uint64_t frame = 0;

	if (step->lock.action == LOCK_FIRE && !locks_event_is_due(&buffer->locks, step->lock))
		return true;
	if ((step->needs.records || step->needs.is_narrowed) &&
	    !agent_find_frame(buffer, step, &frame))
		return false;
	return agent_fire_probe(buffer, step, frame);
}

/* As in the tracer, hooks run even in a thread in which no probes fire. */
static bool take_step(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	bool is_muted = !READ_ONCE(buffer->fires);

	buffer->pc = step->address;
	buffer->bail_out.point = BEFORE_STEP;
	switch (step->kind) {
	case STEP_PROBE:
		return is_muted || fire_here(buffer, step);
	case STEP_HOLD:
		return is_muted || agent_hold_return(buffer, step);
	case STEP_FIRE_HELD:
		return is_muted || agent_fire_held_returns(buffer, step);
	case STEP_DROP_HELD:
		return is_muted || agent_drop_held_returns(buffer, step);
	case STEP_SYSCALL:
		return agent_before_syscall(buffer, step);
	case STEP_SYSCALL_END:
		return agent_after_syscall(buffer, step);
	case STEP_BEGIN_UNDER:
		return agent_begin_under(buffer, step);
	case STEP_END_UNDER:
		agent_end_under(buffer, step);
		return true;
	case STEP_LOCK:
		agent_note_lock(buffer, step);
		return true;
	default:
		return false;
	}
}

static bool follow(struct shared_thread_buffer *buffer, const struct plan *plan)
{
	for (uint32_t i = 0; i < plan->step_count; i++) {
		if (!take_step(buffer, &plan->steps[i])) {
			buffer->bail_out.step = i;
			return false;
		}
	}
	return true;
}

/* The second reading of the clock shows what the clock itself takes. */
static NOT_INLINED bool follow_timed(struct shared_thread_buffer *buffer, const struct plan *plan)
{
	uint64_t first_ns = agent_clock_ns(buffer, CLOCK_MONOTONIC);
	uint64_t start_ns = agent_clock_ns(buffer, CLOCK_MONOTONIC);
	bool is_done = follow(buffer, plan);
	uint64_t length_ns = agent_clock_ns(buffer, CLOCK_MONOTONIC) - start_ns;

	buffer->tally.timed_hits++;
	buffer->tally.timed_ns += length_ns - LESSER(length_ns, start_ns - first_ns);
	return is_done;
}

FLATTENED void agent_fire(struct shared_thread_buffer *buffer, const struct plan *plan)
{
	bool is_timed = ++buffer->tally.hits % TIMING_PERIOD == 0 && buffer->is_timed;

	if (buffer->program != plan->program)
		adopt_program(buffer, plan->program);
	if (is_timed ? follow_timed(buffer, plan) : follow(buffer, plan))
		return;

	/*
	 * A living tracer takes the thread away before this returns. So if it does, the tracer is
	 * dead, and is_recalled sends the thread out by the path whose trap starts the rescue.
	 */
	agent_ask(buffer, REQUEST_BAIL_OUT);
	buffer->anchor.is_recalled = true;
}
