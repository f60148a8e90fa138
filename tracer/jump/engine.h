/*
 * tracer/jump/engine.h: the engine's state, shared by the files of this folder.
 *
 *	What may jump     fitness.c (processes), judge.c (clauses), window.c (code),
 *	                  interrupted.c (signal frames)
 *	When              promote.c
 *	Into the target   annex.c (memory), residence.c (the resident), publish.c (plans),
 *	                  patch.c and trampoline.c (per window), slab.c and lifeline.c (per thread)
 *	While it runs     bell.c, collect.c (records and deltas), escort.c and hand_over.c (stops),
 *	                  guard.c (calls that change the layout of memory)
 *	Afterwards        withdraw.c, stats.c
 */
#pragma once

#include "base/map.h"
#include "tracer/jump/annex.h"
#include "tracer/jump/jump.h"
#include "tracer/jump/lifeline.h"
#include "tracer/jump/residence.h"
#include "tracer/jump/slab.h"
#include "tracer/jump/stats.h"

/* One for the tracer. */
struct jumps {
	const char *cpu_refusal;
	bool has_work; /* for promote_step() */
	bool bell_has_rung;
	struct lifelines lifelines;
	struct stats stats;

	/* What the slabs were last told. */
	bool is_over;
	unsigned record_details;
};

/* One for each address space that has sites. */
struct engine {
	struct tracer *tracer;
	struct space *space;
	const char *refusal; /* why no site here may jump, now or later */

	/* Sites by their addresses: those not yet considered, and those that are to jump. */
	struct address_list fresh, chosen;
	bool wants_rest; /* it needs every thread parked */
	uint64_t rest_wanted_at_ns;
	bool is_in_the_way; /* the program wants its memory, so it withdraws at the next rest */
	bool is_paused;     /* see jump_pause() */
	uint64_t guard_table;

	struct annexes annexes;
	struct residence residence;
	struct slabs slabs;
	struct syscall_set watched;
	bool ignores_faults; /* SIGSEGV or SIGBUS has been ignored at some time */

	VECTOR(struct patch *) patches; /* by trampoline; retired ones too, which may be in use */
	struct map patch_by_address;    /* the live ones, by each byte of code that they cover */
	struct map islands;             /* likewise, by each byte of their islands */

	struct map interrupted; /* by pc: how many signal frames may go back there */

	/* Mappings that are to go, such as those that a forked child has inherited. */
	struct range_list leftovers;
	ino_t leftover_slabs;
};

/* Made when first asked for. */
struct engine *engine_of(struct space *space);

/* Whether the resident is in the target. */
static inline bool engine_is_installed(const struct engine *engine)
{
	return engine && engine->residence.start;
}

/* Has every thread of the space parked before it runs another instruction. */
void engine_request_rest(struct engine *engine);

/* From now on no site jumps. Those that do are turned back once the threads are parked. */
void engine_refuse(struct engine *engine, const char *reason);

struct thread_list {
	VECTOR_FIELDS(struct thread *);
};

/* Those that have not exited. The caller frees the list. */
struct thread_list engine_threads(const struct engine *engine);

/* promote.c */
void promote_step(struct tracer *tracer);
void promote_reconsider(struct engine *engine, uint64_t address);

/* fitness.c: why the processes, or the modules not yet examined, can have no jumps; or NULL. */
const char *fitness_of_run(const struct tracer *tracer);
const char *fitness_of_processes(struct engine *engine);
const char *fitness_of_modules(struct engine *engine);

/* The part of that in which a child can differ from its parent from birth. */
const char *fitness_of_surroundings(const struct thread *thread);

/* Those that a load from the program's memory can raise, as a mask. */
uint64_t fitness_load_signals(void);

/* guard.c: makes room for its table in open annexes. */
bool guard_reserve(struct engine *engine);

/* interrupted.c */
void interrupted_search_stacks(struct engine *engine);
bool interrupted_at(const struct engine *engine, const struct module *module, uint64_t pc);

/* collect.c */
void collect_report_damage(struct slab *slab);
void collect_records(struct slab *slab);
void collect_deltas(struct slab *slab, uint64_t patience_ns);

/* Grants a request for room, and writes no output. Gives the request that is left. */
enum request collect_serve(struct slab *slab);

/* withdraw.c */
void withdraw_from_trampolines(struct engine *engine);
void withdraw_leftovers(struct engine *engine, struct thread *borrowed);

/* Of a thread that has no slab, if it is in hand. */
void withdraw_anchor(struct thread *thread);
