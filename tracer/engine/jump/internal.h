/*
 * tracer/engine/jump/internal.h: the engine's state, shared by the files of this folder.
 *
 *	What may jump     process_eligibility.c (processes), site_eligibility.c (clauses), window.c
 *(code), interrupted.c (signal frames) When              promote.c Into the target   code_arena.c
 *(memory), agent_image.c (the agent), publish.c (plans), patch.c and trampoline.c (per window),
 *thread_buffer.c and liveness.c (per thread) While it runs     doorbell.c, collect.c (records and
 *deltas), step_out.c and bail_out.c (stops), guard.c (calls that change the layout of memory)
 *	Afterwards        withdraw.c, stats.c
 */
#pragma once

#include "base/map.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/jump/agent_image.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/liveness.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"

/* One for the tracer. */
struct engines {
	struct probes *probes;
	const char *cpu_refusal;
	bool has_work; /* for promote_step() */
	bool doorbell_has_rung;
	struct liveness_list liveness;
	struct stats stats;

	/* What the thread buffers were last told. */
	bool is_over;
	unsigned record_details;
};

/* One for each address space that has sites. */
struct jump_engine {
	struct engines *engines;
	struct probes *probes;
	struct space *space;
	const char *refusal; /* why no site here may jump, now or later */

	/* Sites by their addresses: those not yet considered, and those that are to jump. */
	struct address_list fresh, chosen;
	bool wants_world_stopped; /* it needs every thread parked */
	uint64_t stop_wanted_at_ns;
	bool is_in_the_way; /* the program wants its memory, so it withdraws at the next rest */
	bool is_paused;     /* see jump_pause() */
	uint64_t guard_table;

	struct code_arenas arenas;
	struct agent_image agent;
	struct thread_buffers buffers;
	struct syscall_set watched;
	bool ignores_faults; /* SIGSEGV or SIGBUS has been ignored at some time */

	VECTOR(struct patch *) patches; /* by trampoline; retired ones too, which may be in use */
	struct map patch_by_address;    /* the live ones, by each byte of code that they cover */
	struct map islands;             /* likewise, by each byte of their islands */

	struct map interrupted; /* by pc: how many signal frames may go back there */
};

/* Made when first asked for. */
struct jump_engine *jump_engine_need(struct space *space);

/* Whether the agent is in the target. */
static inline bool jump_is_installed(const struct jump_engine *engine)
{
	return engine && engine->agent.start;
}

/* Has every thread of the space parked before it runs another instruction. */
void jump_stop_the_world(struct jump_engine *engine);

/* From now on no site jumps. Those that do are turned back once the threads are parked. */
void jump_refuse(struct jump_engine *engine, const char *reason);

struct thread_list {
	VECTOR_FIELDS(struct thread *);
};

/* Those that have not exited. The caller frees the list. */
struct thread_list jump_threads(const struct jump_engine *engine);

/* promote.c */
void promote_step(struct engines *engines);
void promote_reconsider(struct jump_engine *engine, uint64_t address);

/* process_eligibility.c: why the processes, or the modules not yet examined, can have no jumps; or
 * NULL. */
const char *eligibility_of_run(const struct engines *engines);
const char *eligibility_of_processes(struct jump_engine *engine);
const char *eligibility_of_modules(struct jump_engine *engine);

/* The part of that in which a child can differ from its parent from birth. */
const char *eligibility_of_surroundings(const struct thread *thread);

/* Those that a load from the program's memory can raise, as a mask. */
uint64_t eligibility_load_signals(void);

/* guard.c: makes room for its table in open code arenas. */
bool guard_reserve(struct jump_engine *engine);

/* interrupted.c */
void interrupted_search_stacks(struct jump_engine *engine);
bool interrupted_at(const struct jump_engine *engine, const struct module *module, uint64_t pc);

/* collect.c */
void collect_report_damage(struct thread_buffer *buffer);
void collect_records(struct thread_buffer *buffer);
void collect_deltas(struct thread_buffer *buffer, uint64_t patience_ns);

/* Grants a request for room, and writes no output. Gives the request that is left. */
enum request collect_serve(struct thread_buffer *buffer);

/* withdraw.c */
void withdraw_from_trampolines(struct jump_engine *engine);

/* Of a thread that has no thread buffer, if it is stopped. */
void withdraw_anchor(struct thread *thread);
