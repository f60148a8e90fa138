/*
 * tracer/engine/jump/internal.h: the engine's state, shared by the files of this folder.
 *
 *	Ways in         engines.c, jump.c       the calls of engine.h: for the run, and the rest
 *	What may jump   process_eligibility.c   which processes
 *	                site_eligibility.c      which sites
 *	                clause_eligibility.c    which clauses
 *	                window.c                which instructions a jump displaces
 *	                interrupted.c           which ones a signal handler may return to
 *	When            promote.c               hot traps become jumps, with the world stopped
 *	In the target   code_arena.c            memory for what the next three write
 *	                agent_image.c           the agent, whose source is in agent/
 *	                publish.c               plans: what the agent does at each site
 *	                trampoline.c, patch.c   a window's trampoline, and the jump to it
 *	                thread_buffer.c         memory that a thread shares with the tracer
 *	                liveness.c              how the agent learns that the tracer has died
 *	While it runs   doorbell.c, collect.c   waking the tracer; taking records and deltas
 *	                step_out.c              a thread stops inside our code
 *	                bail_out.c              the tracer finishes a hit for the agent
 *	                guard.c                 the program changes the layout of its memory
 *	Afterwards      withdraw.c, stats.c     taking it all out; -x stats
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
	bool wants_world_stopped; /* for work that needs every thread held */
	uint64_t stop_wanted_at_ns;
	bool is_in_the_way;   /* the program wants its memory: withdraw once all are held */
	bool is_paused;       /* see jump_pause() */
	uint64_t guard_table; /* its address in the target; see guard.c */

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

/* NULL until the space has a site. */
static inline struct jump_engine *jump_engine_of(const struct space *space)
{
	return engine_space(space)->jumps;
}

/* The same, made if there is none. */
struct jump_engine *jump_engine_need(struct space *space);

/* Whether the agent is in the target. */
static inline bool jump_is_installed(const struct jump_engine *engine)
{
	return engine && engine->agent.start;
}

/* Has every thread of the space stop, and be held, before it runs another instruction. */
void jump_stop_the_world(struct jump_engine *engine);

/* From now on no site jumps. Those that do become traps again once the world is stopped. */
void jump_refuse(struct jump_engine *engine, const char *reason);

struct thread_list {
	VECTOR_FIELDS(struct thread *);
};

/* Those that have not exited. The caller frees the list. */
struct thread_list jump_threads(const struct jump_engine *engine);

/* promote.c */
void promote_step(struct engines *engines);
void promote_reconsider(struct jump_engine *engine, uint64_t address);

/* process_eligibility.c: why the run, the processes or the modules can have no jumps; or NULL. */
const char *eligibility_of_run(const struct engines *engines);
const char *eligibility_of_processes(struct jump_engine *engine);
const char *eligibility_of_modules(struct jump_engine *engine);

/* Likewise for what can differ between a parent and its newborn child: its clock and its limits. */
const char *eligibility_of_surroundings(const struct thread *thread);

/* The signals that a load from the program's memory can raise, as a mask. */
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

/* Makes the room that the thread has asked for, and writes no output. Gives any other request. */
enum request collect_serve(struct thread_buffer *buffer);

/* withdraw.c */
void withdraw_from_trampolines(struct jump_engine *engine);

/* Clears the GS register of a thread that is stopped and no longer has a thread buffer. */
void withdraw_anchor(struct thread *thread);
