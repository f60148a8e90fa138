/*
 * dlang/runtime/machine.h: the interpreter, as one thread sees it.
 *
 * All of dlang/runtime/ is freestanding: no libc, no allocation, no floating point and no mutable
 * statics. The same code can therefore run in the tracer, or in the agent inside a target. Whoever
 * hosts it supplies the storage and the few operations below. It takes no locks: the host sees to
 * it that only one machine at a time has the global variables.
 */
#pragma once

#include "dlang/runtime/area.h"
#include "dlang/runtime/bytecode.h"
#include "dlang/runtime/descriptor.h"
#include "dlang/runtime/firing.h"

enum area_id {
	/* There is one of each for the whole run. */
	AREA_CONSTANTS,
	AREA_GLOBALS,
	AREA_GLOBAL_ELEMENTS, /* a table */

	/* The rest make up a thread's buffer. */
	AREA_THREAD_LOCALS,
	AREA_THREAD_ELEMENTS, /* a table */
	AREA_CLAUSE_LOCALS,
	AREA_TEMPORARIES,
	AREA_SCRATCH,

	/* No D pointer can reach these. */
	AREA_TOKENS,   /* the string that strtok() works through */
	AREA_KEY,      /* the key being looked up */
	AREA_RECORD,   /* the record being made */
	AREA_DELTAS,   /* a table of what has been aggregated since the tracer last took it in */
	AREA_COUNTERS, /* more of that, which translated code keeps without a table */

	AREA_COUNT,
	AREA_FIRST_OF_THREAD_BUFFER = AREA_THREAD_LOCALS,
	AREA_FIRST_HIDDEN = AREA_TOKENS,
};

/* What went wrong short of a fault. */
enum mishap {
	MISHAP_RECORD_DROPPED,
	MISHAP_AGGREGATION_DROPPED,
	MISHAP_VARIABLE_DROPPED,
	MISHAP_SPECULATION_DROPPED,
	MISHAP_NO_SPECULATION,
	MISHAP_ERROR_IN_ERROR,
	MISHAP_STRING_CUT,
	MISHAP_COUNT
};

/* The part of a thread buffer that is not an area. */
struct thread_buffer_state {
	uint64_t thread_number; /* the session's */
	uint64_t firing_count;
	uint64_t random;
	uint64_t mishaps[MISHAP_COUNT];
};

/* What every machine of a run reads and none writes. */
struct machine_image {
	const struct field *fields;
	const struct variable *variables;
	const struct aggregation *aggregations;
	const struct action *actions;

	size_t strsize, scratchsize, maxframes, nspec, specsize;
	bool may_destroy;
	unsigned record_details; /* enum record_detail: what is worth fetching for a header */
};

struct machine;

struct machine_operations {
	/*
	 * Takes a finished record (dlang/runtime/record.h). It waits rather than drop it. One that
	 * has been speculative comes from the table of global elements, and so cannot be trusted.
	 */
	void (*emit)(struct machine *machine, void *record, size_t size);

	/* Has AREA_DELTAS taken in and emptied. */
	void (*drain_deltas)(struct machine *machine);

	/* Only routines that need the tracer call the rest. */
	void (*exit)(struct machine *machine, int status);

	/* The value at an address as text, which lasts until the next call. It may fault. */
	const char *(*render)(struct machine *machine, const struct field *field, uint64_t address,
			      size_t *length);
};

struct fault {
	enum fault_code code;
	uint64_t value;  /* the bad address, size or index */
	uint32_t offset; /* the instruction's index */
};

enum { ERROR_ARGUMENT_COUNT = 6 };

struct machine {
	/* The host sets these once. */
	const struct machine_operations *operations;
	const struct machine_image *image;
	struct thread_buffer_state *state;
	struct area *areas[AREA_COUNT];

	/* The host sets these for each firing. */
	struct firing *firing;
	uint32_t probe_id;
	const char *const *probe_names;  /* four of them */
	const uint64_t *error_arguments; /* in ERROR, these stand in for the firing's */
	size_t scratch_kept;             /* by the clauses so far */

	/* Of the firing. */
	struct {
		bool begun;
		size_t position, length;
	} tokens;

	/* Of the clause. */
	const struct routine *routine;
	size_t temporaries_used, scratch_used;
	size_t record_size; /* 0 until the record is begun */
	bool record_is_lost;
	uint64_t timestamp; /* 0 until it is read */
	bool has_faulted;
	struct fault fault;
};

/* Forgets the this-> variables of the firing before. */
static inline void machine_begin_firing(struct machine *machine)
{
	machine->state->firing_count++;
	machine->tokens.begun = false;
}

enum machine_extent {
	RUN_WHOLE_CLAUSE,
	RUN_PREDICATE,
	RUN_BODY, /* the predicate has held elsewhere, and machine->timestamp is as it left it */
};

enum machine_outcome {
	MACHINE_DONE,
	MACHINE_AT_BODY, /* under RUN_PREDICATE: it held */
	MACHINE_FAULTED, /* machine->fault says how; no record was emitted */
	MACHINE_GOES_ON, /* from machine_step() alone */
};

enum machine_outcome machine_run(struct machine *machine, const struct routine *routine,
				 enum machine_extent extent);

/* A routine, or its predicate, as machine code. */
typedef enum machine_outcome machine_translation(struct machine *machine, uint64_t *registers);

enum machine_outcome machine_run_translation(struct machine *machine, const struct routine *routine,
					     machine_translation *translation);

/* Runs one instruction of machine->routine, other than a jump, OP_BODY or OP_END. */
enum machine_outcome machine_step(struct machine *machine, uint64_t *registers, uint32_t index);

/* Ends the clause after the present instruction. It gives 0, or false, for its caller to return. */
static inline bool machine_fault(struct machine *machine, enum fault_code code, uint64_t value)
{
	if (!machine->has_faulted)
		machine->fault = (struct fault){ .code = code, .value = value };
	machine->has_faulted = true;
	return false;
}

static inline uint64_t machine_fact(struct machine *machine, enum fact fact, uint64_t subject)
{
	struct firing *firing = machine->firing;

	if (fact == FACT_ARGUMENT && machine->error_arguments)
		return subject < ERROR_ARGUMENT_COUNT ? machine->error_arguments[subject] : 0;
	if (fact != FACT_TIMESTAMP)
		return firing->operations->fact(firing, fact, subject);
	if (!machine->timestamp)
		machine->timestamp = firing->operations->fact(firing, fact, subject);
	return machine->timestamp;
}
