/*
 * tracer/engine/jump/agent/plan.h: what a call-out is to do.
 *
 * The tracer writes these into the target, where they are read-only, and never reads them back.
 * Their pointers are the target's.
 */
#pragma once

#include <time.h>

#include "arch/usdt.h"
#include "dlang/runtime/machine.h"
#include "tracer/probe/step_kind.h"

/* What all the plans of one batch share. */
struct plan_program {
	struct machine_image image;
	struct area constants;
	size_t global_words; /* how many of the mirror's are in use */
	struct usdt_operand stack_pointer;
	struct usdt_operand syscall_number, syscall_arguments[ARCH_SYSCALL_ARGUMENTS];

	/* The vDSO's, or NULL. */
	int (*clock_gettime)(clockid_t clock, struct timespec *time);
	int (*getcpu)(unsigned *cpu, unsigned *node, void *unused);
};

struct plan_clause {
	struct routine routine;
	enum machine_extent extent; /* RUN_PREDICATE if the body is the tracer's to run */
};

/* What any clause of a probe does. A firing prepares for no more. */
struct plan_needs {
	bool reads_globals, aggregates, records;
};

/* There is one for each trigger of the site. */
struct plan_step {
	enum step_kind kind;
	uint32_t probe_id;
	uint32_t clause_count, argument_count;
	const struct plan_clause *clauses;
	const struct usdt_operand *arguments;
	const char *names[4];
	bool has_frame; /* see struct firing */
	struct plan_needs needs;
};

struct plan {
	const struct plan_program *program;
	const struct plan_step *steps;
	uint64_t step_count;
};
