/*
 * While the tracer runs triggers for a thread, that thread looks just as it would at a trap: its
 * pc is on the site. Afterwards it goes back into the trampoline, since the jump has overwritten
 * the site. If it has to stay in its own code instead, as for a handler to see a fault where it
 * belongs, the jump is taken out first.
 */
#include "tracer/engine/jump/bail_out.h"

#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/state.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"
#include "tracer/task/virtual_calls.h"

/* A bail-out costs about three traps. */
enum { HITS_WORTH_A_BAIL_OUT = 3, MOST_FREQUENT_BAIL_OUTS = 64 };

void bail_out_retire(struct jump_engine *engine, struct patch *patch, const char *reason)
{
	VECTOR_EACH(stage, &patch->stages) {
		struct site *site = map_get(&engine->space->sites, stage->address);

		if (site && stage->triggers.count && patch->module)
			engine_site(site)->must_trap = reason;
	}
	patch_retire_while_running(engine, patch);
}

static void weigh_bail_out(struct thread_buffer *buffer, struct patch *patch,
			   const struct site *site)
{
	uint64_t hits = buffer->shared->tally.hits;
	bool is_frequent = hits - buffer->hits_at_bail_out < HITS_WORTH_A_BAIL_OUT;

	buffer->hits_at_bail_out = hits;
	buffer->engine->engines->stats.bail_outs++;
	patch->frequent_bail_outs = is_frequent ? patch->frequent_bail_outs + 1 : 0;
	if (patch->frequent_bail_outs == MOST_FREQUENT_BAIL_OUTS && site->has_probes &&
	    buffer->engine->probes->options->engine == ENGINE_AUTO)
		bail_out_retire(buffer->engine, patch, "its clauses need the tracer at most hits");
}

/* The site may have got more triggers since the plan was made. */
static size_t index_of(const struct site *site, const struct trigger *planned)
{
	size_t index = 0;

	while (index < site_triggers(site)->count &&
	       !trigger_equal(&site_triggers(site)->items[index], planned))
		index++;
	return index;
}

/* False if the thread is to stay before the site, or override() has sent it elsewhere. */
static bool run_remaining_triggers(struct thread *thread, struct site *site,
				   const struct stage *stage)
{
	struct bail_out from;

	__builtin_memcpy(&from, &engine_thread(thread)->buffer->shared->bail_out, sizeof from);
	if (from.step >= stage->triggers.count)
		return true;

	const struct trigger *trigger = &stage->triggers.items[from.step];
	struct resumption resumption = { from.clause, from.point == AT_FAULT ? &from.fault : NULL,
					 from.timestamp };
	return triggers_run(thread, site, index_of(site, trigger),
			    from.point != BEFORE_STEP ? &resumption : NULL);
}

static void take_over(struct thread *thread, struct patch *patch, const struct stage *stage)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;
	struct site *site = map_get(&buffer->engine->space->sites, stage->address);

	thread_set_pc(thread, stage->address);
	if (thread_probes(thread)->session)
		collect_records(buffer);

	bool passes = !site || run_remaining_triggers(thread, site, stage);
	if (!passes && thread_position(thread).pc == stage->address &&
	    thread->call.phase != CALL_INTERRUPTED) {
		patch_retire_while_running(buffer->engine, patch);
		return;
	}
	if (passes && stage != &vector_last(&patch->stages))
		thread_set_pc(thread, stage->resume);
	else if (passes)
		virtual_call_emulate(thread); /* the last stage's site is a system call's */
	if (site)
		weigh_bail_out(buffer, patch, site);
}

void bail_out_finish(struct thread *thread, bool has_asked)
{
	struct shared_thread_buffer *shared = engine_thread(thread)->buffer->shared;
	struct registers saved = shared->anchor.saved;
	uint64_t callout = jump_last_callout(&saved);
	struct patch *patch = trampoline_at(engine_thread(thread)->buffer->engine, callout);

	globals_take_from(thread);
	if (!thread_edit_registers(thread))
		return;
	jump_restore_registers(&thread->registers, &saved);
	shared->request = REQUEST_NONE;
	shared->uses_deltas = false;

	/* A thread that has overwritten its way back is beyond help. */
	const struct stage *stage = patch ? trampoline_stage_at(patch, callout) : NULL;
	thread_set_pc(thread, stage ? stage->resume : 0);
	if (stage && has_asked)
		take_over(thread, patch, stage);
}

/*
 * The first thing that a call-out does with the anchor is to read it, which changes nothing if it
 * faults. A program that single-steps itself gets a signal for the jump, which it must not see.
 */
bool bail_out_fault(struct thread *thread, struct patch *patch, const siginfo_t *info)
{
	struct jump_engine *engine = engine_thread(thread)->buffer->engine;
	uint64_t pc = thread_position(thread).pc;
	bool is_step = info->si_signo == SIGTRAP;
	bool is_step_of_jump = is_step && pc == patch->trampoline.start;
	bool is_own = pc >= trampoline_stage_at(patch, pc)->resume || is_step;

	bail_out_retire(engine, patch,
			"an instruction that its jump displaced has raised a signal");
	trampoline_dismiss(patch, thread);
	if (!is_own)
		jump_refuse(engine, "the process has changed the GS register");
	return is_own && !is_step_of_jump;
}

void bail_out_stall(struct thread *thread, struct patch *patch)
{
	bail_out_retire(engine_thread(thread)->buffer->engine, patch,
			"an instruction that its jump displaced has had to wait for its memory");
	trampoline_dismiss(patch, thread);
}

void bail_out_crash(struct thread *thread)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;

	buffer->is_wrecked = true;
	collect_report_damage(buffer);
	buffer->shared->anchor.liveness = 0;
	bail_out_finish(thread, false);
}
