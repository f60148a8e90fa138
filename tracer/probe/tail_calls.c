/*
 * A function that leaves by a jump has no result yet, and its time is not over. Both are known when
 * its caller resumes, so a trap goes there, and the return probe is "held" until then. The return
 * address on the stack is left alone.
 *
 * The call is recognised by the stack pointer that the caller will have. Tail calls in a row share
 * that, and form a chain that fires from the newest on.
 *
 * A call that is abandoned never returns, and its chain must not fire when the caller comes to the
 * same address in another way. So a chain is dropped when its call is made afresh, and set aside
 * when an exception or longjmp passes over it. Coroutines switch by longjmp too, so a jump to a
 * buffer that was filled during the call brings the chain back.
 *
 * Where the sites jump, the agent holds returns by itself (held_table.h). The tracer takes over any
 * chain of the agent's that it has to do with.
 */
#include "tracer/probe/tail_calls.h"

#include <string.h>

#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/go_calls.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/birth.h"
#include "tracer/space/module.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

struct held_return {
	const struct probe *probe;
	uint64_t offset, frame;
};

struct chain {
	struct thread_position resume;
	pid_t tid;
	uint64_t begun_at, abandoned_at; /* the second is 0 while the call is in progress */
	VECTOR(struct held_return) returns;
};

struct jump_buffer {
	uint64_t sp, filled_at;
};

struct tail_calls {
	struct map chains;         /* by the caller's stack pointer */
	struct map jump_buffers;   /* by address */
	uint64_t clock;            /* ticks for each moment that is noted above */
	struct held_table *shared; /* NULL unless the space has jumps */
};

static struct tail_calls *calls_of(const struct thread *thread)
{
	return probe_space(thread_space(thread))->tail_calls;
}

static void destroy_chain(struct chain *chain)
{
	vector_deinit(&chain->returns);
	free(chain);
}

static uint64_t tick(struct tail_calls *calls)
{
	if (calls->shared)
		calls->shared->clock = calls->clock + 1;
	return ++calls->clock;
}

/* Tells the agent that a chain, as it is now, has come (1) or is about to go or change (-1). */
static void count_for_agent(const struct tail_calls *calls, const struct chain *chain, int change)
{
	if (!calls->shared)
		return;
	calls->shared->in_tracer[held_index(chain->resume.sp)].all += change;
	calls->shared->in_tracer[held_index(chain->resume.sp)].live +=
		chain->abandoned_at ? 0 : change;
}

static void set_abandoned_at(const struct tail_calls *calls, struct chain *chain, uint64_t moment)
{
	count_for_agent(calls, chain, -1);
	chain->abandoned_at = moment;
	count_for_agent(calls, chain, 1);
}

/* An empty chain, in place of any other with that stack pointer. */
static struct chain *begin_chain(struct tail_calls *calls, struct thread_position resume)
{
	struct chain *former = map_get(&calls->chains, resume.sp);
	struct chain *chain = xcalloc(1, sizeof *chain);

	if (former) {
		count_for_agent(calls, former, -1);
		destroy_chain(former);
	}
	chain->resume = resume;
	map_put(&calls->chains, resume.sp, chain);
	count_for_agent(calls, chain, 1);
	return chain;
}

/* --- The agent's chains --- */

static uint64_t return_address_size(void)
{
	return call_return_sp(&(struct registers){ 0 });
}

static void copy_from_agent(struct tail_calls *calls, const struct probes *probes,
			    const struct held_table *table, size_t index)
{
	uint64_t sp = READ_ONCE(table->owners[index]);
	struct held_slot slot;

	if (!sp)
		return;
	memcpy(&slot, &table->slots[index], sizeof slot);

	struct chain *chain = begin_chain(calls, (struct thread_position){ slot.resume_pc, sp });
	chain->tid = (pid_t)slot.tid;
	chain->begun_at = slot.begun_at;
	for (uint32_t i = 0; i < LESSER(slot.count, (uint32_t)MOST_HELD_IN_SLOT); i++) {
		const struct probe *probe =
			map_get(&probes->held_by_agent, slot.returns[i].probe_id);

		if (probe)
			vector_push(&chain->returns,
				    { probe, (uint64_t)(int64_t)slot.returns[i].offset,
				      sp - return_address_size() - i });
	}
}

static void take_slot(const struct space *space, size_t index)
{
	struct tail_calls *calls = probe_space(space)->tail_calls;

	copy_from_agent(calls, space_probes(space), calls->shared, index);
	calls->shared->slots[index].count = 0;
	__atomic_store_n(&calls->shared->owners[index], 0, __ATOMIC_RELEASE);
}

/* The chain of a stopped thread's call, wherever it has been; or NULL. */
static struct chain *chain_at(const struct thread *thread, uint64_t sp)
{
	struct tail_calls *calls = calls_of(thread);

	if (calls->shared && READ_ONCE(calls->shared->owners[held_index(sp)]) == sp)
		take_slot(thread_space(thread), held_index(sp));
	return map_get(&calls->chains, sp);
}

static void take_slots_of(const struct thread *thread, uint64_t low, uint64_t high)
{
	const struct held_table *table = calls_of(thread)->shared;

	for (size_t i = 0; table && i < HELD_SLOTS; i++)
		if (table->owners[i] && table->owners[i] >= low && table->owners[i] <= high &&
		    (pid_t)table->slots[i].tid == thread->tid)
			take_slot(thread_space(thread), i);
}

void tail_calls_share(struct space *space, struct held_table *table)
{
	struct tail_calls *calls = probe_space(space)->tail_calls;

	probe_space(space)->held_table = table;
	if (!calls)
		return;
	for (size_t i = 0; calls->shared && i < HELD_SLOTS; i++)
		if (calls->shared->owners[i])
			take_slot(space, i);
	calls->shared = table;
	tick(calls);
	MAP_EACH(entry, &calls->chains)
		count_for_agent(calls, entry->value, 1);
}

void tail_calls_tell_caller(const struct space *space, uint64_t address, enum caller_use use)
{
	struct held_table *table = probe_space(space)->held_table;
	uint64_t key = held_caller_key(address, use);

	if (!table || held_caller_is_known(table, key))
		return;

	uint64_t *ways = table->callers[held_index(key)];
	for (size_t way = CALLER_WAYS - 1; way > 0; way--)
		ways[way] = ways[way - 1];
	ways[0] = key;
}

void tail_calls_forget_callers(const struct space *space)
{
	struct held_table *table = probe_space(space)->held_table;

	if (table && probe_space(space)->tail_calls)
		memset(table->callers, 0, sizeof table->callers);
}

/* --- Abandoned calls --- */

/* The chain of the call in progress that is to resume there, taken out of the table; or NULL. */
static struct chain *take_chain(const struct thread *thread, struct thread_position resume)
{
	struct chain *chain = chain_at(thread, resume.sp);

	if (!chain || !position_equal(chain->resume, resume))
		return NULL;
	count_for_agent(calls_of(thread), chain, -1);
	map_remove(&calls_of(thread)->chains, resume.sp);
	if (!chain->abandoned_at)
		return chain;
	destroy_chain(chain);
	return NULL;
}

/* Sets aside the thread's calls that would resume with a stack pointer from `low` to `high`. */
static void abandon(const struct thread *thread, uint64_t low, uint64_t high)
{
	struct tail_calls *calls = calls_of(thread);

	if (low > high)
		low = 0; /* it is leaving a signal stack */
	take_slots_of(thread, low, high);
	MAP_EACH(entry, &calls->chains) {
		struct chain *chain = entry->value;

		if (chain->tid == thread->tid && !chain->abandoned_at && entry->key >= low &&
		    entry->key <= high)
			set_abandoned_at(calls, chain, tick(calls));
	}
}

static void revive(const struct thread *thread, const struct jump_buffer *buffer)
{
	MAP_EACH(entry, &calls_of(thread)->chains) {
		struct chain *chain = entry->value;

		if (buffer->sp < chain->resume.sp && chain->begun_at < buffer->filled_at &&
		    buffer->filled_at < chain->abandoned_at)
			set_abandoned_at(calls_of(thread), chain, 0);
	}
}

static uint64_t caller_sp(struct thread *thread)
{
	return call_return_sp(thread_registers(thread));
}

static void note_jump_buffer(struct tail_calls *calls, uint64_t address,
			     struct jump_buffer contents)
{
	struct jump_buffer *buffer = map_get(&calls->jump_buffers, address);

	if (!buffer)
		map_put(&calls->jump_buffers, address, buffer = xmalloc(sizeof *buffer));
	*buffer = contents;
}

static void on_setjmp(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct tail_calls *calls = calls_of(hit->thread);

	note_jump_buffer(calls, hit_call_argument(hit, 0),
			 (struct jump_buffer){ caller_sp(hit->thread), tick(calls) });
}

/* A buffer that we did not see filled is older than every held return. */
static void on_longjmp(struct hit *hit, const struct trigger *trigger UNUSED)
{
	const struct jump_buffer *buffer =
		map_get(&calls_of(hit->thread)->jump_buffers, hit_call_argument(hit, 0));

	abandon(hit->thread, caller_sp(hit->thread), buffer ? buffer->sp : UINT64_MAX);
	if (buffer)
		revive(hit->thread, buffer);
}

static void on_landing(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct thread *thread = hit->thread;

	if (probe_thread(thread)->unwinder_sp)
		abandon(thread, probe_thread(thread)->unwinder_sp, thread_position(thread).sp);
	probe_thread(thread)->unwinder_sp = 0;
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

	if (tail_calls_trap_caller(thread_space(thread), hit_call_argument(hit, 1), &kind))
		probe_thread(thread)->unwinder_sp = caller_sp(thread);
}

/* The name of each is that of the function that it watches. */
static const struct trigger_kind watchers[] = {
	{ "__sigsetjmp", ORDER_HOOK, .run = on_setjmp },
	{ "_setjmp", ORDER_HOOK, .run = on_setjmp }, /* on aarch64 these two jump past its start */
	{ "setjmp", ORDER_HOOK, .run = on_setjmp },
	{ "longjmp", ORDER_HOOK, .run = on_longjmp },
	{ "__longjmp_chk", ORDER_HOOK, .run = on_longjmp },
	{ "_Unwind_SetIP", ORDER_HOOK, .run = on_landing_chosen },
};

void tail_calls_watch_module(struct space *space, struct module *module)
{
	for (size_t i = 0; probe_space(space)->tail_calls && i < COUNT_OF(watchers); i++)
		site_add_trigger_by_name(space, module, watchers[i].name,
					 (struct trigger){ .kind = &watchers[i] });
}

static void on_resume(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct chain *chain = take_chain(hit->thread, thread_position(hit->thread));

	if (!chain)
		return;
	hit->argument = NULL;
	hit->values[1] = call_result(thread_registers(hit->thread));
	while (chain->returns.count) {
		struct held_return held = vector_pop(&chain->returns);

		hit->values[0] = held.offset;
		hit->firing.frame = held.frame;
		hit_fire(hit, held.probe);
		hit->resumption = NULL; /* that was of the newest, which the agent had begun */
	}
	destroy_chain(chain);
}

static const char *describe_resume(struct recipe *recipe)
{
	recipe->kind = STEP_FIRE_HELD;
	recipe->resume_pc = recipe->site->address;
	return NULL;
}

static void on_fresh_call(struct hit *hit, const struct trigger *trigger UNUSED)
{
	const struct instruction *call = site_instruction(thread_space(hit->thread), hit->site);
	struct thread_position resume = thread_position(hit->thread);

	resume.pc += call ? call->size : 0;

	struct chain *stale = take_chain(hit->thread, resume);
	if (stale)
		destroy_chain(stale);
}

static const char *describe_fresh_call(struct recipe *recipe)
{
	const struct instruction *call = site_instruction(recipe->space, recipe->site);

	recipe->kind = STEP_DROP_HELD;
	recipe->resume_pc = recipe->site->address + (call ? call->size : 0);
	return NULL;
}

/*
 * Watches the call instruction before a return address, to notice when the call is made afresh.
 * There is none before the address that a signal handler or a coroutine returns to.
 */
static void watch_call_before(struct space *space, uint64_t return_address)
{
	static const struct trigger_kind kind = { "call that ends in a tail call", ORDER_RESUME,
						  on_fresh_call, describe_fresh_call };
	struct module *module = space_module_at(space, return_address);
	struct image *image = module->image;

	for (size_t size = arch.instruction_alignment; size <= ARCH_LONGEST_INSTRUCTION;
	     size += arch.instruction_alignment) {
		uint64_t address = return_address - module->bias - size;
		size_t available = 0;
		const uint8_t *bytes = object_bytes(image->object, address, &available);
		struct instruction call;

		if (bytes && instruction_decode(bytes, available, address, &call) &&
		    call.size == size && call.flow == FLOW_CALL &&
		    !survey_refuse_trap(image->survey, address)) {
			site_add_trigger(space, module, address, (struct trigger){ .kind = &kind });
			sites_plant(space);
			return;
		}
	}
}

/* The site at an address, be it a trap or a jump; or NULL. */
static const struct site *armed_site(const struct space *space, uint64_t address)
{
	const struct site *site = map_get(&space->sites, address);

	return site && (site->planted || site->jumps) ? site : NULL;
}

/* Go moves its stacks, so a stack pointer would not find the call again. */
static bool can_trap_at(const struct space *space, struct module *module, uint64_t address)
{
	if (!module || module_is_go(module))
		return false;
	return armed_site(space, address) ||
	       !survey_refuse_trap(module->image->survey, address - module->bias);
}

bool tail_calls_trap_caller(struct space *space, uint64_t address, const struct trigger_kind *kind)
{
	struct module *module = space_module_at(space, address);

	if (!can_trap_at(space, module, address))
		return false;
	if (site_has_trigger(armed_site(space, address), kind))
		return true;

	/* A child that has been forked already must not be taken to have inherited the trap. */
	if (tasks_follow_children(space->spaces->tasks))
		birth_adopt_all_early(vm_live_thread(&space->vm));
	if (!probe_space(space)->tail_calls) {
		probe_space(space)->tail_calls = xcalloc(1, sizeof *probe_space(space)->tail_calls);
		tail_calls_share(space, probe_space(space)->held_table);
		VECTOR_EACH(each, &space->modules)
			tail_calls_watch_module(space, *each);
	}
	site_add_trigger(space, module, address - module->bias, (struct trigger){ .kind = kind });
	sites_plant(space);
	return armed_site(space, address) != NULL;
}

static struct chain *chain_for(struct thread *thread, struct thread_position resume)
{
	struct chain *chain = chain_at(thread, resume.sp);

	if (!chain || chain->abandoned_at || !position_equal(chain->resume, resume)) {
		chain = begin_chain(calls_of(thread), resume);
		chain->begun_at = tick(calls_of(thread));
	}
	chain->tid = thread->tid;
	return chain;
}

static const struct trigger_kind resume_kind = { "end of a tail call", ORDER_RESUME, on_resume,
						 describe_resume };

static bool hold(struct thread *thread, struct thread_position resume, struct held_return held)
{
	if (!tail_calls_trap_caller(thread_space(thread), resume.pc, &resume_kind))
		return false;

	struct chain *chain = chain_for(thread, resume);
	vector_push(&chain->returns, held);
	tail_calls_tell_caller(thread_space(thread), resume.pc, CALLER_OF_HELD_RETURN);
	return true;
}

bool tail_calls_hold_return(struct hit *hit, const struct probe *probe, uint64_t offset)
{
	struct thread *thread = hit->thread;
	struct space *space = thread_space(thread);
	struct thread_position resume = { .sp = caller_sp(thread) };

	if (!call_return_address(thread_registers(thread), &thread->memory, &resume.pc))
		return false;

	bool is_new_caller = !site_has_trigger(armed_site(space, resume.pc), &resume_kind);

	if (!hold(thread, resume, (struct held_return){ probe, offset, hit->firing.frame }))
		return false;
	if (is_new_caller)
		watch_call_before(space, resume.pc);
	return true;
}

bool tail_calls_await_call(struct hit *hit, const struct probe *probe, uint64_t return_address)
{
	return hold(hit->thread,
		    (struct thread_position){ return_address, thread_position(hit->thread).sp },
		    (struct held_return){ probe, 0, hit->firing.frame });
}

/* The agent's chain is only looked at, so that it can go on with it. */
uint64_t tail_calls_frame(struct thread *thread)
{
	const struct tail_calls *calls = calls_of(thread);
	uint64_t sp = thread_position(thread).sp, resume_sp = sp + return_address_size();

	if (!calls)
		return sp;
	if (calls->shared && calls->shared->owners[held_index(resume_sp)] == resume_sp)
		return sp - calls->shared->slots[held_index(resume_sp)].count;

	const struct chain *chain = map_get(&calls->chains, resume_sp);
	return sp - (chain && !chain->abandoned_at ? chain->returns.count : 0);
}

static bool has_chains(const struct thread *thread)
{
	take_slots_of(thread, 0, UINT64_MAX);
	MAP_EACH(entry, &calls_of(thread)->chains) {
		const struct chain *chain = entry->value;

		if (chain->tid == thread->tid && !chain->abandoned_at)
			return true;
	}
	return false;
}

/* A thread's own stack ends with it, but another thread may resume a coroutine that it has left. */
void tail_calls_forget_thread(struct thread *thread)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };

	if (!calls_of(thread) || !has_chains(thread))
		return;
	procfs_mappings(thread->tid, &mappings);

	const struct mapping *stack = mappings_find(&mappings, thread_position(thread).sp);
	abandon(thread, stack ? stack->range.start : 0, stack ? stack->range.end : UINT64_MAX);
}

struct tail_calls *tail_calls_copy(const struct space *space, pid_t child)
{
	const struct tail_calls *original = probe_space(space)->tail_calls;

	if (!original)
		return NULL;

	struct tail_calls *calls = xcalloc(1, sizeof *calls);
	calls->clock = original->clock;
	MAP_EACH(entry, &original->jump_buffers)
		note_jump_buffer(calls, entry->key, *(const struct jump_buffer *)entry->value);
	MAP_EACH(entry, &original->chains) {
		const struct chain *parents = entry->value;
		struct chain *chain = xmalloc(sizeof *chain);

		*chain = (struct chain){ .resume = parents->resume,
					 .begun_at = parents->begun_at,
					 .abandoned_at = parents->abandoned_at };
		VECTOR_EACH(held, &parents->returns)
			vector_push(&chain->returns, *held);
		map_put(&calls->chains, entry->key, chain);
	}
	for (size_t i = 0; original->shared && i < HELD_SLOTS; i++)
		copy_from_agent(calls, space_probes(space), original->shared, i);
	MAP_EACH(entry, &calls->chains)
		((struct chain *)entry->value)->tid = child;
	return calls;
}

void tail_calls_destroy(struct tail_calls *calls)
{
	if (!calls)
		return;
	MAP_EACH(entry, &calls->chains)
		destroy_chain(entry->value);
	MAP_EACH(entry, &calls->jump_buffers)
		free(entry->value);
	map_deinit(&calls->chains);
	map_deinit(&calls->jump_buffers);
	free(calls);
}
