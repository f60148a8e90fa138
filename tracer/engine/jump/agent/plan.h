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
#include "tracer/probe/decode/capture.h"
#include "tracer/probe/locks.h"
#include "tracer/probe/step_kind.h"
#include "tracer/probe/variable_plan.h"

/* What all the plans of one batch share. */
struct plan_program {
	struct machine_image image;
	struct area constants;

	/* NULL and empty unless the process has been given them. */
	struct globals_page *globals_page;
	struct area globals, global_elements;
	size_t global_words; /* how many of the COPIED_WORDS are in use */

	struct usdt_operand stack_pointer, frame_pointer;
	unsigned pc_word;
	struct usdt_operand syscall_number, syscall_arguments[ARCH_SYSCALL_ARGUMENTS];
	struct usdt_operand syscall_result, spare_word;

	uint64_t return_address_size; /* on the stack */
	uint64_t cpu_clock_cost_ns;
	bool clock_follows_counter;
	bool numbers_records;
	size_t capture_limit;
	bool has_under;
	size_t depth;

	/* The vDSO's, or NULL. */
	int (*clock_gettime)(clockid_t clock, struct timespec *time);
	int (*getcpu)(unsigned *cpu, unsigned *node, void *unused);
};

struct plan_clause {
	struct routine routine;
	machine_translation *translation; /* only of the predicate, if the body is the tracer's */
};

/* What any clause of a probe does. A firing prepares for no more. */
struct plan_needs {
	bool aggregates, records;
	bool reads_execname, reads_cpu_time;
	bool is_narrowed; /* by --under or --depth */

	/*
	 * A firing that only reads integers among the first COPIED_WORDS takes no lock, but has a
	 * copy of them. Any other holds the lock from its first clause to its last.
	 */
	bool reads_globals, locks_globals;
	bool changes_copied_words, uses_global_elements;
};

/* There is one for each trigger of the site. struct recipe explains most of it. */
struct plan_step {
	enum step_kind kind;
	struct lock_step lock;
	uint64_t address; /* of the site */
	uint64_t resume_pc;

	/* Of the probe that it fires or holds. */
	const struct plan_program *program;
	uint32_t probe_id;
	uint32_t clause_count, argument_count;
	int32_t exit_offset;
	const struct plan_clause *clauses;
	const struct usdt_operand *arguments;
	const struct variable_plan *variables; /* all that its clauses read */
	const char *names[4];
	bool has_frame, is_return; /* see struct firing */
	struct plan_needs needs;
};

/* One variant of a system call's form. The last has a mask of 0, and so always applies. */
struct plan_capture {
	uint64_t selector, mask, value;
	struct capture_rule rules[ARCH_SYSCALL_ARGUMENTS];
};

/* The probes of a system call, either of which may be NULL; or how it is logged instead. */
struct plan_call {
	const struct plan_step *entry, *exit;
	bool is_logged;
	const struct plan_capture *captures; /* NULL if no clause decodes it */
};

struct plan {
	const struct plan_program *program;
	const struct plan_step *steps;
	uint64_t step_count;
};
