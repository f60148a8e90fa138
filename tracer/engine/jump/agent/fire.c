/*
 * One hit in the target. The steps of the plan run in order until one needs the tracer: a clause
 * has faulted, a predicate holds whose body cannot run here, or the step is one of the tracer's
 * hooks. The thread then bails out, and the tracer does all the rest of that hit.
 */
#include "tracer/engine/jump/agent/agent.h"

/* A thread buffer's areas are as large from the start as they will ever be. */
static bool cannot_enlarge(UNUSED struct area *area, UNUSED size_t size)
{
	return false;
}

static NOT_INLINED void adopt_program(struct shared_thread_buffer *buffer,
				      const struct plan_program *program)
{
	struct machine *machine = &buffer->machine;

	buffer->program = program;
	buffer->image = program->image;
	buffer->areas[AREA_CONSTANTS] = program->constants;
	buffer->globals_version = UINT64_MAX; /* it may use more of them */
	buffer->firing.operations = &agent_firing_operations;

	machine->operations = &agent_machine_operations;
	machine->image = &buffer->image;
	machine->state = &buffer->state;
	machine->firing = &buffer->firing;
	for (size_t id = 0; id < AREA_COUNT; id++) {
		buffer->areas[id].enlarge = cannot_enlarge;
		machine->areas[id] = &buffer->areas[id];
	}
}

/* These give false to bail out. */
static bool run_clauses(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	for (uint32_t i = 0; i < step->clause_count; i++) {
		const struct plan_clause *clause = &step->clauses[i];
		enum machine_outcome outcome =
			machine_run(&buffer->machine, &clause->routine, clause->extent);

		if (outcome != MACHINE_DONE) {
			buffer->bail_out.clause = i;
			buffer->bail_out.has_faulted = outcome == MACHINE_FAULTED;
			buffer->bail_out.fault = buffer->machine.fault;
			buffer->bail_out.timestamp = buffer->machine.timestamp;
			return false;
		}
	}
	return true;
}

static void prepare_records(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	buffer->image.record_details = buffer->record_details;
	buffer->firing.frame =
		step->has_frame ? buffer->anchor.saved.words[buffer->program->stack_pointer.base]
				: 0;
}

static bool fire_probe(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	buffer->step = step;
	buffer->machine.probe_id = step->probe_id;
	buffer->machine.probe_names = step->names;
	machine_begin_firing(&buffer->machine);
	if (step->needs.reads_globals &&
	    buffer->globals_version != READ_ONCE(buffer->space_page->version))
		agent_copy_globals(buffer);
	if (step->needs.records)
		prepare_records(buffer, step);
	if (step->needs.aggregates)
		agent_claim_deltas(buffer);

	bool is_done = run_clauses(buffer, step);
	agent_release_deltas(buffer);

	/* Only now, since the records of one firing are shown together. */
	if (step->needs.records)
		agent_give_records(buffer);
	return is_done;
}

static bool take_step(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	if (step->kind == STEP_PROBE)
		return !READ_ONCE(buffer->fires) || fire_probe(buffer, step);
	return step->kind == STEP_SYSCALL && !agent_syscall_matters(buffer);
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
	if (!(is_timed ? follow_timed(buffer, plan) : follow(buffer, plan)))
		agent_ask(buffer, REQUEST_BAIL_OUT);
}
