/*
 * A function that leaves by a jump has no result yet, and its time is not over. Both are known
 * when its caller resumes, so a trap goes there. The return address on the stack is left alone.
 *
 * The call is recognised by the stack pointer that the caller will have. Tail calls in a row
 * share that, and form a chain that fires from the newest on.
 *
 * A call that an exception or longjmp abandons never returns, and the caller might come to the
 * same address in another way. So those are watched, and the returns that they skip forgotten.
 */
#include "tracer/space/tail_calls.h"

#include "symbols/object.h"
#include "tracer/code/survey.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/firing/hit.h"
#include "tracer/space/image.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

struct held_return {
	const struct probe *probe;
	uint64_t offset, frame;
};

struct chain {
	struct position resume;
	pid_t tid;
	VECTOR(struct held_return) returns;
};

struct tail_calls {
	struct map chains;       /* by the caller's stack pointer */
	struct map jump_buffers; /* the stack pointer that setjmp saved in each */
};

static struct tail_calls *calls_of(const struct thread *thread)
{
	return thread->process->space->tail_calls;
}

static void destroy_chain(struct chain *chain)
{
	vector_deinit(&chain->returns);
	free(chain);
}

static void drop_chain(struct tail_calls *calls, struct chain *chain)
{
	map_remove(&calls->chains, chain->resume.sp);
	destroy_chain(chain);
}

/* Forgets the thread's calls that would resume with a stack pointer from `low` to `high`. */
static void abandon(const struct thread *thread, uint64_t low, uint64_t high)
{
	AUTO_VECTOR VECTOR(struct chain *) abandoned = { 0 };

	if (low > high)
		low = 0; /* it is leaving a signal stack */
	MAP_EACH(entry, &calls_of(thread)->chains) {
		struct chain *chain = entry->value;

		if (chain->tid == thread->tid && entry->key >= low && entry->key <= high)
			vector_push(&abandoned, chain);
	}
	VECTOR_EACH(chain, &abandoned)
		drop_chain(calls_of(thread), *chain);
}

static uint64_t caller_sp(struct thread *thread)
{
	return call_return_sp(thread_registers(thread));
}

static void on_setjmp(struct hit *hit, const struct trigger *trigger UNUSED)
{
	map_put(&calls_of(hit->thread)->jump_buffers, hit_call_argument(hit, 0),
		(void *)(uintptr_t)caller_sp(hit->thread));
}

/* A buffer that we did not see filled is older than every held return. */
static void on_longjmp(struct hit *hit, const struct trigger *trigger UNUSED)
{
	void *saved_sp = map_get(&calls_of(hit->thread)->jump_buffers, hit_call_argument(hit, 0));

	abandon(hit->thread, caller_sp(hit->thread), saved_sp ? (uintptr_t)saved_sp : UINT64_MAX);
}

static void on_landing(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct thread *thread = hit->thread;

	if (thread->unwinder_sp)
		abandon(thread, thread->unwinder_sp, thread_position(thread).sp);
	thread->unwinder_sp = 0;
}

/*
 * Each language's runtime tells the unwinder where an exception is to land, for a catch or for a
 * cleanup. That may be the very address that the abandoned call would have returned to.
 */
static void on_landing_chosen(struct hit *hit, const struct trigger *trigger UNUSED)
{
	static const struct trigger_kind kind = { "landing of an exception", ORDER_LANDING,
						  .run = on_landing };
	struct thread *thread = hit->thread;

	if (tail_calls_trap_caller(thread->process->space, hit_call_argument(hit, 1), &kind))
		thread->unwinder_sp = caller_sp(thread);
}

/* The name of each is that of the function that it watches. */
static const struct trigger_kind watchers[] = {
	{ "__sigsetjmp", ORDER_HOOK, .run = on_setjmp },
	{ "longjmp", ORDER_HOOK, .run = on_longjmp },
	{ "__longjmp_chk", ORDER_HOOK, .run = on_longjmp },
	{ "_Unwind_SetIP", ORDER_HOOK, .run = on_landing_chosen },
};

void tail_calls_watch_module(struct space *space, struct module *module)
{
	for (size_t i = 0; space->tail_calls && i < COUNT_OF(watchers); i++)
		site_add_trigger_by_name(space, module, watchers[i].name,
					 (struct trigger){ .kind = &watchers[i] });
}

static void on_resume(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct position here = thread_position(hit->thread);
	struct chain *chain = map_get(&calls_of(hit->thread)->chains, here.sp);

	if (!chain || !position_equal(chain->resume, here))
		return;
	map_remove(&calls_of(hit->thread)->chains, here.sp);
	hit->argument = NULL;
	hit->values[1] = call_result(thread_registers(hit->thread));
	while (chain->returns.count) {
		struct held_return held = vector_pop(&chain->returns);

		hit->values[0] = held.offset;
		hit->firing.frame = held.frame;
		hit_fire(hit, held.probe);
	}
	destroy_chain(chain);
}

/* Go moves its stacks, so a stack pointer would not find the call again. */
static bool can_trap_at(const struct space *space, struct module *module, uint64_t address)
{
	struct range section;

	if (!module || object_section(module->image->object, ".gopclntab", &section))
		return false;
	return site_at(space, address) ||
	       !survey_refuse_trap(module->image->survey, address - module->bias);
}

bool tail_calls_trap_caller(struct space *space, uint64_t address, const struct trigger_kind *kind)
{
	struct module *module = space_module_at(space, address);

	if (!can_trap_at(space, module, address))
		return false;
	if (!space->tail_calls) {
		space->tail_calls = xcalloc(1, sizeof *space->tail_calls);
		VECTOR_EACH(each, &space->modules)
			tail_calls_watch_module(space, *each);
	}
	site_add_trigger(space, module, address - module->bias, (struct trigger){ .kind = kind });
	sites_plant(space);
	return site_at(space, address) != NULL;
}

static struct chain *chain_for(struct thread *thread, struct position resume)
{
	struct chain *chain = map_get(&calls_of(thread)->chains, resume.sp);

	if (!chain) {
		chain = xcalloc(1, sizeof *chain);
		map_put(&calls_of(thread)->chains, resume.sp, chain);
	}
	if (!position_equal(chain->resume, resume))
		chain->returns.count = 0; /* left over from a stack that was given up unseen */
	chain->resume = resume;
	chain->tid = thread->tid;
	return chain;
}

static bool hold(struct thread *thread, struct position resume, struct held_return held)
{
	static const struct trigger_kind kind = { "end of a tail call", ORDER_RESUME,
						  .run = on_resume };

	if (!tail_calls_trap_caller(thread->process->space, resume.pc, &kind))
		return false;

	struct chain *chain = chain_for(thread, resume);
	vector_push(&chain->returns, held);
	return true;
}

bool tail_calls_hold_return(struct hit *hit, const struct probe *probe, uint64_t offset)
{
	struct thread *thread = hit->thread;
	struct position resume = { .sp = caller_sp(thread) };

	return call_return_address(thread_registers(thread), &thread->memory, &resume.pc) &&
	       hold(thread, resume, (struct held_return){ probe, offset, hit->firing.frame });
}

bool tail_calls_await_call(struct hit *hit, const struct probe *probe, uint64_t return_address)
{
	return hold(hit->thread,
		    (struct position){ return_address, thread_position(hit->thread).sp },
		    (struct held_return){ probe, 0, hit->firing.frame });
}

uint64_t tail_calls_frame_at(struct thread *thread, uint64_t sp)
{
	const struct tail_calls *calls = calls_of(thread);
	struct registers at_boundary = { 0 };

	if (!calls)
		return sp;
	registers_set_sp(&at_boundary, sp);

	const struct chain *chain = map_get(&calls->chains, call_return_sp(&at_boundary));
	return sp - (chain ? chain->returns.count : 0);
}

uint64_t tail_calls_frame(struct thread *thread)
{
	return tail_calls_frame_at(thread, thread_position(thread).sp);
}

void tail_calls_forget_thread(const struct thread *thread)
{
	if (calls_of(thread))
		abandon(thread, 0, UINT64_MAX);
}

struct tail_calls *tail_calls_copy(const struct tail_calls *original, pid_t child)
{
	if (!original)
		return NULL;

	struct tail_calls *calls = xcalloc(1, sizeof *calls);
	MAP_EACH(entry, &original->jump_buffers)
		map_put(&calls->jump_buffers, entry->key, entry->value);
	MAP_EACH(entry, &original->chains) {
		const struct chain *parents = entry->value;
		struct chain *chain = xmalloc(sizeof *chain);

		*chain = (struct chain){ .resume = parents->resume, .tid = child };
		VECTOR_EACH(held, &parents->returns)
			vector_push(&chain->returns, *held);
		map_put(&calls->chains, entry->key, chain);
	}
	return calls;
}

void tail_calls_destroy(struct tail_calls *calls)
{
	if (!calls)
		return;
	MAP_EACH(entry, &calls->chains)
		destroy_chain(entry->value);
	map_deinit(&calls->chains);
	map_deinit(&calls->jump_buffers);
	free(calls);
}
