/*
 * One hit in the target. The steps of the plan run in order until one needs the tracer: a clause
 * has faulted, a predicate holds whose body cannot run here, or the step is one of the tracer's
 * hooks. The thread then hands over, and the tracer does all the rest of that hit.
 */
#include "tracer/jump/resident/resident.h"

/* A slab's areas are as large from the start as they will ever be. */
static bool cannot_enlarge(UNUSED struct area *area, UNUSED size_t size)
{
	return false;
}

static NOT_INLINED void adopt_program(struct shared_slab *slab, const struct plan_program *program)
{
	struct machine *machine = &slab->machine;

	slab->program = program;
	slab->image = program->image;
	slab->areas[AREA_CONSTANTS] = program->constants;
	slab->globals_version = UINT64_MAX; /* it may use more of them */
	slab->firing.operations = &resident_firing_operations;

	machine->operations = &resident_machine_operations;
	machine->image = &slab->image;
	machine->state = &slab->state;
	machine->firing = &slab->firing;
	for (size_t id = 0; id < AREA_COUNT; id++) {
		slab->areas[id].enlarge = cannot_enlarge;
		machine->areas[id] = &slab->areas[id];
	}
}

/* These give false to hand over. */
static bool run_clauses(struct shared_slab *slab, const struct plan_step *step)
{
	for (uint32_t i = 0; i < step->clause_count; i++) {
		const struct plan_clause *clause = &step->clauses[i];
		enum machine_outcome outcome =
			machine_run(&slab->machine, &clause->routine, clause->extent);

		if (outcome != MACHINE_DONE) {
			slab->hand_over.clause = i;
			slab->hand_over.has_faulted = outcome == MACHINE_FAULTED;
			slab->hand_over.fault = slab->machine.fault;
			slab->hand_over.timestamp = slab->machine.timestamp;
			return false;
		}
	}
	return true;
}

static void prepare_records(struct shared_slab *slab, const struct plan_step *step)
{
	slab->image.record_details = slab->record_details;
	slab->firing.frame =
		step->has_frame ? slab->anchor.saved.words[slab->program->stack_pointer.base] : 0;
}

static bool fire_probe(struct shared_slab *slab, const struct plan_step *step)
{
	slab->step = step;
	slab->machine.probe_id = step->probe_id;
	slab->machine.probe_names = step->names;
	machine_begin_firing(&slab->machine);
	if (step->needs.reads_globals && slab->globals_version != READ_ONCE(slab->commons->version))
		resident_copy_globals(slab);
	if (step->needs.records)
		prepare_records(slab, step);
	if (step->needs.aggregates)
		resident_claim_deltas(slab);

	bool is_done = run_clauses(slab, step);
	resident_release_deltas(slab);

	/* Only now, since the records of one firing are shown together. */
	if (step->needs.records)
		resident_give_records(slab);
	return is_done;
}

static bool take_step(struct shared_slab *slab, const struct plan_step *step)
{
	if (step->kind == STEP_PROBE)
		return !READ_ONCE(slab->fires) || fire_probe(slab, step);
	return step->kind == STEP_SYSCALL && !resident_syscall_matters(slab);
}

static bool follow(struct shared_slab *slab, const struct plan *plan)
{
	for (uint32_t i = 0; i < plan->step_count; i++) {
		if (!take_step(slab, &plan->steps[i])) {
			slab->hand_over.step = i;
			return false;
		}
	}
	return true;
}

/* The second reading of the clock shows what the clock itself takes. */
static NOT_INLINED bool follow_timed(struct shared_slab *slab, const struct plan *plan)
{
	uint64_t first_ns = resident_clock_ns(slab, CLOCK_MONOTONIC);
	uint64_t start_ns = resident_clock_ns(slab, CLOCK_MONOTONIC);
	bool is_done = follow(slab, plan);
	uint64_t length_ns = resident_clock_ns(slab, CLOCK_MONOTONIC) - start_ns;

	slab->tally.timed_hits++;
	slab->tally.timed_ns += length_ns - LESSER(length_ns, start_ns - first_ns);
	return is_done;
}

FLATTENED void resident_fire(struct shared_slab *slab, const struct plan *plan)
{
	bool is_timed = ++slab->tally.hits % TIMING_PERIOD == 0 && slab->is_timed;

	if (slab->program != plan->program)
		adopt_program(slab, plan->program);
	if (!(is_timed ? follow_timed(slab, plan) : follow(slab, plan)))
		resident_ask(slab, REQUEST_HAND_OVER);
}
