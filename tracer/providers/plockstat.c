/*
 * The plockstat provider: pthread mutexes and reader-writer locks.
 *
 * tracer/probe/locks.h works out the events. Each site here has a trigger that makes a note there,
 * followed by one for each probe whose event the note may find due. Spinning leaves no trace: its
 * probes exist, for the scripts that name them, and never fire.
 */
#include "tracer/providers/plockstat.h"

#include <sys/syscall.h>

#include "arch/jump.h"
#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/engine/engine.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/locks.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/provider.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/thread.h"

/* The probes of one type are in the order of their events. */
static const struct lock_probe {
	const char *name;
	struct lock_step step;
} lock_probes[] = {
#define FIRE(lock_type, lock_event)                                                                \
	{                                                                                          \
		LOCK_FIRE, lock_type, .event = (lock_event)                                        \
	}
	{ "mutex-release", FIRE(LOCK_MUTEX, LOCK_RELEASE) },
	{ "mutex-block", FIRE(LOCK_MUTEX, LOCK_BLOCK) },
	{ "mutex-blocked", FIRE(LOCK_MUTEX, LOCK_BLOCKED) },
	{ "mutex-acquire", FIRE(LOCK_MUTEX, LOCK_ACQUIRE) },
	{ "mutex-error", FIRE(LOCK_MUTEX, LOCK_FAILURE) },
	{ "mutex-spin", FIRE(LOCK_MUTEX, LOCK_SPIN) },
	{ "mutex-spun", FIRE(LOCK_MUTEX, LOCK_SPUN) },
	{ "rw-release", FIRE(LOCK_RWLOCK, LOCK_RELEASE) },
	{ "rw-block", FIRE(LOCK_RWLOCK, LOCK_BLOCK) },
	{ "rw-blocked", FIRE(LOCK_RWLOCK, LOCK_BLOCKED) },
	{ "rw-acquire", FIRE(LOCK_RWLOCK, LOCK_ACQUIRE) },
	{ "rw-error", FIRE(LOCK_RWLOCK, LOCK_FAILURE) },
};

static const struct lock_function {
	const char *name;
	struct lock_step step;
} lock_functions[] = {
#define CALL(lock_type, lock_effect)                                                               \
	{                                                                                          \
		LOCK_NOTE_CALL, lock_type, .effect = (lock_effect)                                 \
	}
	{ "pthread_mutex_lock", CALL(LOCK_MUTEX, LOCK_TAKES) },
	{ "pthread_mutex_trylock", CALL(LOCK_MUTEX, LOCK_TAKES) },
	{ "pthread_mutex_timedlock", CALL(LOCK_MUTEX, LOCK_TAKES) },
	{ "pthread_mutex_clocklock", CALL(LOCK_MUTEX, LOCK_TAKES) },
	{ "pthread_mutex_unlock", CALL(LOCK_MUTEX, LOCK_GIVES) },
	{ "pthread_cond_wait", CALL(LOCK_MUTEX, LOCK_WAITS) },
	{ "pthread_cond_timedwait", CALL(LOCK_MUTEX, LOCK_WAITS) },
	{ "pthread_cond_clockwait", CALL(LOCK_MUTEX, LOCK_WAITS) },
	{ "pthread_rwlock_rdlock", CALL(LOCK_RWLOCK, LOCK_TAKES) },
	{ "pthread_rwlock_tryrdlock", CALL(LOCK_RWLOCK, LOCK_TAKES) },
	{ "pthread_rwlock_timedrdlock", CALL(LOCK_RWLOCK, LOCK_TAKES) },
	{ "pthread_rwlock_clockrdlock", CALL(LOCK_RWLOCK, LOCK_TAKES) },
	{ "pthread_rwlock_wrlock", CALL(LOCK_RWLOCK, LOCK_TAKES_TO_WRITE) },
	{ "pthread_rwlock_trywrlock", CALL(LOCK_RWLOCK, LOCK_TAKES_TO_WRITE) },
	{ "pthread_rwlock_timedwrlock", CALL(LOCK_RWLOCK, LOCK_TAKES_TO_WRITE) },
	{ "pthread_rwlock_clockwrlock", CALL(LOCK_RWLOCK, LOCK_TAKES_TO_WRITE) },
	{ "pthread_rwlock_unlock", CALL(LOCK_RWLOCK, LOCK_GIVES) },
};

static const struct lock_step futex_step = { .action = LOCK_NOTE_FUTEX };
static const struct lock_step return_step = { .action = LOCK_NOTE_RETURN };

/* The probes of one process in one file, by their rows. They outlive it. */
struct probe_set {
	const struct probe *probes[COUNT_OF(lock_probes)];
};

struct plockstat {
	struct arena arena;
	struct map sets; /* by set_key() */
};

/* --- Triggers, whose data is a struct lock_step --- */

static struct lock_step step_of(const struct trigger *trigger)
{
	return *(const struct lock_step *)trigger->data;
}

static void read_words(struct hit *hit, enum lock_action action, uint64_t *words)
{
	const struct registers *registers = thread_registers(hit->thread);
	struct syscall_request call;

	if (action == LOCK_NOTE_RETURN) {
		words[0] = call_result(registers);
	} else if (action == LOCK_NOTE_CALL) {
		words[0] = hit_call_argument(hit, 0);
		words[1] = hit_call_argument(hit, 1);
	} else {
		syscall_about_to_run(registers, &call);
		words[0] = call.number;
		words[1] = call.arguments[0];
		words[2] = call.arguments[1];
	}
}

static void note(struct hit *hit, const struct trigger *trigger)
{
	struct thread *thread = hit->thread;
	struct locks *locks = engine_thread_locks(thread);
	struct lock_hit seen = { &hit->firing, thread_position(thread).sp, { 0 } };

	locks->tid = locks->tid ?: procfs_innermost_id(thread->tid);
	read_words(hit, step_of(trigger).action, seen.words);
	locks_note(locks, step_of(trigger), &seen);
}

static const char *describe_note(struct recipe *recipe)
{
	recipe->kind = STEP_LOCK;
	recipe->lock = step_of(recipe->trigger);
	if (recipe->lock.action == LOCK_NOTE_RETURN) {
		recipe_add_argument(recipe, call_result_operand());
	} else if (recipe->lock.action == LOCK_NOTE_CALL) {
		recipe_add_argument(recipe, call_argument_operand(0));
		recipe_add_argument(recipe, call_argument_operand(1));
	} else {
		recipe_add_argument(recipe, jump_syscall_operand());
		recipe_add_argument(recipe, jump_syscall_argument_operand(0));
		recipe_add_argument(recipe, jump_syscall_argument_operand(1));
		recipe->may_repeat = true;
	}
	return NULL;
}

static uint64_t argument(struct hit *hit, unsigned index)
{
	return locks_argument(engine_thread_locks(hit->thread), step_of(hit->argument_data),
			      &hit->firing, index);
}

static void fire(struct hit *hit, const struct trigger *trigger)
{
	if (!locks_event_is_due(engine_thread_locks(hit->thread), step_of(trigger)))
		return;
	hit->argument = argument;
	hit->argument_data = trigger;
	hit->firing.frame = 0;
	hit_fire(hit, trigger->probe);
}

static const char *describe_firing(struct recipe *recipe)
{
	recipe->lock = step_of(recipe->trigger);
	recipe->may_repeat = recipe->lock.event == LOCK_BLOCK;
	return NULL;
}

/* A kind of site: its two kinds of trigger, and the events that can come about there. */
struct site_kind {
	struct trigger_kind note, fire;
	unsigned events;
};

#define SITE_KIND(name, order, events)                                                             \
	{                                                                                          \
		{ name, order, note, describe_note }, { name, order, fire, describe_firing },      \
			events                                                                     \
	}

static const struct site_kind at_entry = SITE_KIND("lock entry", ORDER_ENTRY, 1U << LOCK_RELEASE);
static const struct site_kind at_futex =
	SITE_KIND("lock wait", ORDER_INSTRUCTION, 1U << LOCK_BLOCK);
static const struct site_kind at_return = SITE_KIND(
	"lock return", ORDER_EXIT,
	1U << LOCK_RELEASE | 1U << LOCK_BLOCKED | 1U << LOCK_ACQUIRE | 1U << LOCK_FAILURE);

/* --- Placing the triggers --- */

struct placing {
	struct space *space;
	struct module *module;
	const struct probe_set *set;
};

static void watch_site(const struct placing *placing, uint64_t address,
		       const struct site_kind *kind, const struct lock_step *note_step)
{
	site_add_trigger(placing->space, placing->module, address,
			 (struct trigger){ .kind = &kind->note, .data = note_step });
	for (size_t i = 0; i < COUNT_OF(lock_probes); i++)
		if (placing->set->probes[i] && kind->events >> lock_probes[i].step.event & 1)
			site_add_trigger(placing->space, placing->module, address,
					 (struct trigger){ &kind->fire, placing->set->probes[i],
							   &lock_probes[i].step });
}

/* The result is known only at a return instruction, so tail calls are followed to theirs. */
static void watch_returns(const struct placing *placing, uint64_t start, unsigned tail_calls_left)
{
	struct image *image = placing->module->image;

	VECTOR_EACH(exit, &survey_function(image->survey, start)->exits) {
		size_t size = 0;
		const uint8_t *bytes = object_bytes(image->object, *exit, &size);
		struct instruction instruction;

		if (!instruction_decode(bytes, size, *exit, &instruction))
			continue;
		if (instruction.flow == FLOW_RETURN)
			watch_site(placing, *exit, &at_return, &return_step);
		else if (!instruction.indirect && tail_calls_left > 0)
			watch_returns(placing, instruction.target, tail_calls_left - 1);
	}
}

static void watch_function(const struct placing *placing, const struct lock_function *function)
{
	enum { LONGEST_TAIL_CHAIN = 3 };
	struct image *image = placing->module->image;

	for (const struct symbol *symbol = NULL;
	     (symbol = object_symbol_named(image->object, function->name, symbol));) {
		const char *refusal = survey_function(image->survey, symbol->address)->refusal;

		if (refusal) {
			notice(placing->space->spaces->notices, "plockstat does not see %s: %s",
			       function->name, refusal);
			continue;
		}
		watch_site(placing, symbol->address, &at_entry, &function->step);
		watch_returns(placing, symbol->address, LONGEST_TAIL_CHAIN);
	}
}

static void watch_futex_calls(const struct placing *placing)
{
	size_t count = 0;
	const struct syscall_site *sites = survey_syscalls(placing->module->image->survey, &count);

	for (size_t i = 0; i < count; i++)
		if (sites[i].number == SYS_futex || sites[i].number < 0)
			watch_site(placing, sites[i].address, &at_futex, &futex_step);
}

static void watch_for(const struct placing *placing, struct lock_step probe)
{
	unsigned relevant = probe.event == LOCK_RELEASE   ? LOCK_GIVES
			    : probe.event == LOCK_FAILURE ? LOCK_GIVES | LOCK_TAKES
							  : LOCK_TAKES;

	if (probe.event == LOCK_SPIN || probe.event == LOCK_SPUN)
		return;
	for (size_t i = 0; i < COUNT_OF(lock_functions); i++)
		if (lock_functions[i].step.type == probe.type &&
		    lock_functions[i].step.effect & relevant)
			watch_function(placing, &lock_functions[i]);
	if (probe.event == LOCK_BLOCK || probe.event == LOCK_BLOCKED)
		watch_futex_calls(placing);
}

static char *set_key(const char *provider, const struct module *module)
{
	return xasprintf("%s:%zu", provider, module->image->index);
}

extern const struct provider plockstat_provider;

/* A followed child goes by two names. */
void plockstat_watch_module(struct process *process, struct module *module)
{
	struct space *space = process_space(process);
	const struct probes *probes = space_probes(space);
	const struct plockstat *plockstat = provider_state(probes, &plockstat_provider);
	const pid_t pids[] = { process->pid, process->lineage };

	if (plockstat->sets.count == 0 || probes->matching.purpose != MATCH_TO_ENABLE)
		return;
	for (const pid_t *pid = pids; pid < pids + COUNT_OF(pids); pid++) {
		AUTO_FREE char *provider = xasprintf(LOCK_PROVIDER "%d", *pid);
		AUTO_FREE char *key = set_key(provider, module);
		struct placing placing = { space, module, map_get_name(&plockstat->sets, key) };

		for (size_t i = 0; placing.set && i < COUNT_OF(lock_probes); i++)
			if (placing.set->probes[i])
				watch_for(&placing, lock_probes[i].step);
	}
}

/* --- The provider --- */

static struct probe_set *set_of(const struct match *match, const char *provider)
{
	struct plockstat *plockstat = match->state;
	AUTO_FREE char *key = set_key(provider, match->module);
	struct probe_set *set = map_get_name(&plockstat->sets, key);

	if (!set) {
		set = ARENA_NEW(&plockstat->arena, struct probe_set);
		map_put_name(&plockstat->sets, arena_strdup(&plockstat->arena, key), set);
	}
	return set;
}

/*
 * Whether the module is glibc, or a static program. Any other that defines the lock functions only
 * wraps glibc's.
 */
static bool holds_the_locks(const struct module *module)
{
	struct object *object = module->image->object;
	const char *soname = object_soname(object);
	bool is_glibc =
		soname ? text_equal(soname, "libc.so.6") || text_equal(soname, "libpthread.so.0")
		       : module->is_executable && !object_interpreter(object);

	return is_glibc && object_symbol_named(object, "pthread_mutex_trylock", NULL);
}

static struct error *match_row(const struct match *match, const char *provider, size_t row)
{
	struct probe_name name = { provider, match->module->image->name, "",
				   lock_probes[row].name };

	if (!glob_matches(match->description->name, name.name))
		return NULL;

	struct probe *probe = match_module_probe(match, name, LAYER_LIBRARY);
	TRY(match_enable(match, probe));
	set_of(match, provider)->probes[row] = probe;
	return NULL;
}

/* As with pid, a description that leaves the provider open does not mean this one. */
static bool may_match_modules(const struct probe_name *description)
{
	return text_starts_with(description->provider, LOCK_PROVIDER);
}

static struct error *match_module(struct match *match)
{
	AUTO_FREE char *provider = match_provider_name(match, LOCK_PROVIDER);

	if (!provider || !may_match_modules(match->description) || !match_names_module(match) ||
	    !glob_matches(match->description->function, "") || !holds_the_locks(match->module))
		return NULL;
	for (size_t row = 0; row < COUNT_OF(lock_probes); row++)
		TRY(match_row(match, provider, row));
	return NULL;
}

static void observe(UNUSED void *state, UNUSED struct probes *probes,
		    const struct occurrence *occurrence)
{
	if (occurrence->kind == OCCURRENCE_EXEC)
		*engine_thread_locks(occurrence->thread) = (struct locks){ 0 };
}

static void *create(UNUSED struct probes *probes)
{
	return xcalloc(1, sizeof(struct plockstat));
}

static void destroy(void *state)
{
	struct plockstat *plockstat = state;

	map_deinit(&plockstat->sets);
	arena_deinit(&plockstat->arena);
	free(plockstat);
}

const struct provider plockstat_provider = {
	.name = LOCK_PROVIDER,
	.create = create,
	.destroy = destroy,
	.may_match_modules = may_match_modules,
	.match_module = match_module,
	.observe = observe,
};
