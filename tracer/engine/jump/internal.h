/*
 * tracer/engine/jump/internal.h: the engine's state, shared by the files of this folder.
 *
 *	Ways in         engines.c, jump.c       the calls of engine.h: for the run, and the rest
 *	What may jump   process_eligibility.c   which processes
 *	                site_eligibility.c      which sites
 *	                clause_eligibility.c    which clauses
 *	                window.c                which instructions a jump displaces
 *	                interrupted.c           which ones a signal handler may return to
 *	When            promote.c               which traps are due to become jumps
 *	                install.c               making them so, with the world stopped
 *	In the target   code_arena.c            memory for what the next ones write
 *	                agent_image.c           the agent, whose source is in agent/
 *	                publish.c               plans: what the agent does at each site
 *	                native.c, translate.h   clauses as machine code
 *	                constant_key.c          which aggregations of theirs get counters
 *	                trampoline.c, patch.c   a window's trampoline, and the jump to it
 *	                thread_buffer.c         memory that a thread shares with the tracer
 *	                globals.c               global variables, which all threads share
 *	                memfd.c                 the files that hold those two
 *	                liveness.c              how the agent learns that the tracer has died
 *	While it runs   doorbell.c, collect.c   waking the tracer; taking records and deltas
 *	                counters.c              the deltas that need no table
 *	                step_out.c              a thread stops inside our code
 *	                bail_out.c              the tracer finishes a hit for the agent
 *	                stack_misses.c          the tracer unwinds a stack for the agent
 *	                stack_rows.c            and tells it how, for the next time
 *	                stack_keys.c            deltas whose keys have the ID of a stack
 *	                guard.c                 the program changes the layout of its memory
 *	                terminal.c              it writes to the terminal that we do
 *	                execname.c              it changes its name
 *	                syscall_probes.c        it makes system calls, and no longer stops at each
 *	                followed_call.c         one of those is cut short
 *	                call_log.c              their probes fire later, in the tracer
 *	Afterwards      withdraw.c, stats.c     taking it all out; -x stats
 */
#pragma once

#include "base/map.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/jump/agent_image.h"
#include "tracer/engine/jump/call_log.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/counters.h"
#include "tracer/engine/jump/execname.h"
#include "tracer/engine/jump/globals.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/liveness.h"
#include "tracer/engine/jump/stack_misses.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/syscall_probes.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"

/* One for the tracer. */
struct engines {
	struct probes *probes;
	engine_hook_installer *install_hooks;
	const char *cpu_refusal;
	bool clock_follows_counter;
	bool has_work;                   /* for install_step() */
	VECTOR(pid_t) held_for_patching; /* processes, so that jumps can go in or come out */
	bool doorbell_has_rung;
	struct call_log call_log;
	struct liveness liveness;
	struct globals globals;
	struct counter_rows counter_rows;
	struct stats stats;
	struct stack_misses stack_misses;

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
	bool is_in_the_way;       /* the program wants its memory: withdraw once all are held */
	bool is_paused;           /* see jump_pause() */
	uint64_t guard_table;     /* its address in the target; see guard.c */

	struct code_arenas arenas;
	struct agent_image agent;
	struct thread_buffers buffers;
	struct globals_mapping globals;
	struct syscall_probes calls;
	enum execname_state execname;
	bool reads_cpu_time, reads_variables, shares_terminal; /* some plan does */
	bool needs_more_hooks;   /* for the plans that are being made */
	bool has_lost_variables; /* of a module that has gone since */
	bool ignores_faults;     /* SIGSEGV or SIGBUS has been ignored at some time */
	bool has_script_frames;  /* what script_may_have_frames() last said */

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

/* install.c */
void install_step(struct engines *engines);
void jump_tell_thread_buffers(struct jump_engine *engine); /* of new hooks and settings */

/* promote.c */
void promote_reconsider(struct jump_engine *engine, uint64_t address);

/* process_eligibility.c: why the run, the processes or the modules can have no jumps; or NULL. */
const char *eligibility_of_run(const struct engines *engines);
const char *eligibility_of_processes(struct jump_engine *engine);
const char *eligibility_of_modules(struct jump_engine *engine);

/* Likewise for what can differ between a parent and its newborn child: its clock and its limits. */
const char *eligibility_of_surroundings(const struct thread *thread);

/* load_signals.c: those that a load from the program's memory can raise, as a mask. */
uint64_t load_signals(void);

/* True if the call may change whether the thread blocks them, so that its end must be seen. */
bool load_signals_before_syscall(struct hit *hit, const struct syscall_request *request);

/* guard.c: makes room for its table in open code arenas. */
bool guard_reserve(struct jump_engine *engine);

/* interrupted.c */
void interrupted_search_stacks(struct jump_engine *engine);
bool interrupted_at(const struct jump_engine *engine, const struct module *module, uint64_t pc);

/* collect.c */
void collect_report_damage(struct thread_buffer *buffer);

/* A copy of what is in the ring, for the caller to free, or NULL; and freeing the start of that. */
uint8_t *collect_copy_ring(struct thread_buffer *buffer, size_t *size);
void collect_free_ring(struct thread_buffer *buffer, size_t size);

void collect_records(struct thread_buffer *buffer);
void collect_deltas(struct thread_buffer *buffer, uint64_t patience_ns);

/* Makes the room that the thread has asked for, and writes no output. Gives any other request. */
enum request collect_serve(struct thread_buffer *buffer);

/* step_out.c: whether a stopped thread is in a trampoline or in the agent. */
bool jump_is_in_engine(struct thread *thread);

/* withdraw.c */
void withdraw_from_trampolines(struct jump_engine *engine);
