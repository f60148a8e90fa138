/*
 * The plockstat provider: pthread mutexes and reader-writer locks.
 *
 * glibc has no probes of its own, so they are inferred from three kinds of trap:
 *
 *	a lock function's entry		notes the operation in the thread; fires release
 *	a futex call			fires block, if it waits for that operation's lock
 *	the function's return		fires blocked, and acquire or error
 *
 * A release fires before it happens and an acquire after, so two holders never seem to overlap.
 * Spinning leaves no trace: its probes exist, for the scripts that name them, and never fire.
 */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/memory.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/provider.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/thread.h"

enum lock_type { MUTEX, RWLOCK, LOCK_TYPES };
enum event { ACQUIRE, RELEASE, BLOCK, BLOCKED, FAILURE, SPIN, SPUN, EVENTS };

static const char *const probe_names[LOCK_TYPES][EVENTS] = {
	{ "mutex-acquire", "mutex-release", "mutex-block", "mutex-blocked", "mutex-error",
	  "mutex-spin", "mutex-spun" },
	{ "rw-acquire", "rw-release", "rw-block", "rw-blocked", "rw-error" },
};

enum effect { TAKES = 1, TAKES_TO_WRITE = TAKES | 2, GIVES = 4, WAITS = GIVES | TAKES };

static const struct lock_function {
	const char *name;
	enum lock_type type;
	enum effect effect;
} lock_functions[] = {
	{ "pthread_mutex_lock", MUTEX, TAKES },
	{ "pthread_mutex_trylock", MUTEX, TAKES },
	{ "pthread_mutex_timedlock", MUTEX, TAKES },
	{ "pthread_mutex_clocklock", MUTEX, TAKES },
	{ "pthread_mutex_unlock", MUTEX, GIVES },
	{ "pthread_cond_wait", MUTEX, WAITS },
	{ "pthread_cond_timedwait", MUTEX, WAITS },
	{ "pthread_cond_clockwait", MUTEX, WAITS },
	{ "pthread_rwlock_rdlock", RWLOCK, TAKES },
	{ "pthread_rwlock_tryrdlock", RWLOCK, TAKES },
	{ "pthread_rwlock_timedrdlock", RWLOCK, TAKES },
	{ "pthread_rwlock_clockrdlock", RWLOCK, TAKES },
	{ "pthread_rwlock_wrlock", RWLOCK, TAKES_TO_WRITE },
	{ "pthread_rwlock_trywrlock", RWLOCK, TAKES_TO_WRITE },
	{ "pthread_rwlock_timedwrlock", RWLOCK, TAKES_TO_WRITE },
	{ "pthread_rwlock_clockwrlock", RWLOCK, TAKES_TO_WRITE },
	{ "pthread_rwlock_unlock", RWLOCK, GIVES },
};

/* The probes of one process. They outlive it. */
struct probe_set {
	const struct probe *probes[LOCK_TYPES][EVENTS];
	struct entry_point {
		struct plockstat *plockstat;
		const struct probe_set *set;
		const struct lock_function *function;
	} entry_points[COUNT_OF(lock_functions)];
};

/* A call of a lock function that has yet to return. */
struct lock_operation {
	const struct entry_point *entry_point;
	uint64_t lock;
	uint64_t return_sp;
	bool writes, blocked, owes_release;
};

/* A thread's unfinished operations. It has more than one if a signal handler takes a lock. */
struct operations {
	VECTOR_FIELDS(struct lock_operation);
};

struct plockstat {
	struct arena arena;
	struct map sets;       /* by the name of their provider */
	struct map operations; /* by thread ID */
};

/* --- Firing --- */

static void fire(struct hit *hit, const struct lock_operation *operation, enum event event,
		 uint64_t detail)
{
	enum lock_type type = operation->entry_point->function->type;
	const struct probe *probe = operation->entry_point->set->probes[type][event];

	hit->argument = NULL;
	hit->firing.frame = 0;
	hit->values[0] = operation->lock;
	hit->values[1] = type == RWLOCK ? operation->writes : detail;
	hit->values[2] = type == RWLOCK ? detail : 0;
	if (probe)
		hit_fire(hit, probe);
}

static struct __pthread_mutex_s read_mutex(const struct hit *hit, uint64_t address)
{
	struct __pthread_mutex_s mutex = { 0 };

	memory_copy_in(hit->thread->tid, address, &mutex, sizeof mutex);
	return mutex;
}

/* The release of a mutex that another thread holds may well be refused, so it awaits the result. */
static void begin_release(struct hit *hit, struct lock_operation *operation)
{
	if (operation->entry_point->function->type == RWLOCK) {
		struct __pthread_rwlock_arch_t lock = { 0 };

		memory_copy_in(hit->thread->tid, operation->lock, &lock, sizeof lock);
		operation->writes = lock.__cur_writer != 0;
		fire(hit, operation, RELEASE, 0);
		return;
	}

	struct __pthread_mutex_s mutex = read_mutex(hit, operation->lock);
	operation->owes_release =
		mutex.__kind != PTHREAD_MUTEX_NORMAL && mutex.__owner != hit->thread->tid;
	if (!operation->owes_release)
		fire(hit, operation, RELEASE, mutex.__count > 1);
}

static struct operations *operations_of(struct plockstat *plockstat, const struct thread *thread)
{
	struct operations *operations = map_get(&plockstat->operations, thread->tid);

	if (!operations) {
		operations = xcalloc(1, sizeof *operations);
		map_put(&plockstat->operations, thread->tid, operations);
	}
	return operations;
}

/*
 * The thread's innermost operation. Any that longjmp has left below the stack pointer are dropped
 * first.
 */
static struct lock_operation *current_operation(struct operations *operations,
						const struct hit *hit)
{
	uint64_t sp = thread_position(hit->thread).sp;

	while (operations->count && vector_last(operations).return_sp < sp)
		operations->count--;
	return operations->count ? &vector_last(operations) : NULL;
}

static void on_entry(struct hit *hit, const struct trigger *trigger)
{
	const struct entry_point *entry_point = trigger->data;
	enum effect effect = entry_point->function->effect;
	struct operations *operations = operations_of(entry_point->plockstat, hit->thread);
	const struct lock_operation *outer = current_operation(operations, hit);
	struct lock_operation operation = {
		.entry_point = entry_point,
		.lock = hit_call_argument(hit, effect == WAITS ? 1 : 0),
		.return_sp = call_return_sp(thread_registers(hit->thread)),
		.writes = effect == TAKES_TO_WRITE,
	};

	/*
	 * An older symbol version of a lock function jumps to the new one, which is still the same
	 * call.
	 */
	if (outer && outer->return_sp == operation.return_sp && outer->lock == operation.lock)
		return;
	if (effect & GIVES)
		begin_release(hit, &operation);
	vector_push(operations, operation);
}

static bool waits_for(const struct syscall_request *call, const struct lock_operation *operation)
{
	bool is_mutex = operation->entry_point->function->type == MUTEX;
	size_t size = is_mutex ? sizeof(int) : sizeof(pthread_rwlock_t);
	int command = (int)call->arguments[1] & FUTEX_CMD_MASK;

	return call->number == SYS_futex && call->arguments[0] - operation->lock < size &&
	       (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
		command == FUTEX_LOCK_PI2);
}

static void on_futex(struct hit *hit, const struct trigger *trigger)
{
	struct plockstat *plockstat = ((const struct entry_point *)trigger->data)->plockstat;
	struct lock_operation *operation =
		current_operation(operations_of(plockstat, hit->thread), hit);
	struct syscall_request call;

	syscall_about_to_run(thread_registers(hit->thread), &call);
	if (operation && !operation->blocked && waits_for(&call, operation)) {
		operation->blocked = true;
		fire(hit, operation, BLOCK, 0);
	}
}

static void conclude(struct hit *hit, const struct lock_operation *operation, int error)
{
	const struct lock_function *function = operation->entry_point->function;
	bool succeeded = error == 0 || error == EOWNERDEAD ||
			 (function->effect == WAITS && error == ETIMEDOUT);

	if (operation->owes_release && succeeded)
		fire(hit, operation, RELEASE, 0);
	if (operation->blocked)
		fire(hit, operation, BLOCKED, succeeded);
	if (succeeded && (function->effect & TAKES))
		fire(hit, operation, ACQUIRE,
		     function->type == MUTEX && read_mutex(hit, operation->lock).__count > 1);
	else if (!succeeded && error != EBUSY)
		fire(hit, operation, FAILURE, error);
}

static void on_return(struct hit *hit, const struct trigger *trigger)
{
	struct plockstat *plockstat = ((const struct entry_point *)trigger->data)->plockstat;
	struct operations *operations = operations_of(plockstat, hit->thread);
	const struct lock_operation *operation = current_operation(operations, hit);
	const struct registers *registers = thread_registers(hit->thread);

	if (operation && operation->return_sp == call_return_sp(registers)) {
		conclude(hit, operation, (int)call_result(registers));
		operations->count--;
	}
}

static const struct trigger_kind entry_kind = { "lock entry", ORDER_ENTRY, .run = on_entry };
static const struct trigger_kind futex_kind = { "lock wait", ORDER_INSTRUCTION, .run = on_futex };
static const struct trigger_kind return_kind = { "lock return", ORDER_EXIT, .run = on_return };

/* --- Placing the traps --- */

static void add_trigger(const struct match *match, uint64_t address,
			const struct trigger_kind *kind, const struct entry_point *entry_point)
{
	site_add_trigger(process_space(match->process), match->module, address,
			 (struct trigger){ .kind = kind, .data = entry_point });
}

/* The result is known only at a return instruction, so tail calls are followed to theirs. */
static void watch_returns(const struct match *match, const struct probe_set *set, uint64_t start,
			  unsigned tail_calls_left)
{
	struct image *image = match->module->image;

	VECTOR_EACH(exit, &survey_function(image->survey, start)->exits) {
		size_t size = 0;
		const uint8_t *bytes = object_bytes(image->object, *exit, &size);
		struct instruction instruction;

		if (!instruction_decode(bytes, size, *exit, &instruction))
			continue;
		if (instruction.flow == FLOW_RETURN)
			add_trigger(match, *exit, &return_kind, set->entry_points);
		else if (!instruction.indirect && tail_calls_left > 0)
			watch_returns(match, set, instruction.target, tail_calls_left - 1);
	}
}

static void watch_function(const struct match *match, const struct entry_point *entry_point)
{
	enum { LONGEST_TAIL_CHAIN = 3 };
	struct image *image = match->module->image;
	const char *name = entry_point->function->name;

	for (const struct symbol *symbol = NULL;
	     (symbol = object_symbol_named(image->object, name, symbol));) {
		const char *refusal = survey_function(image->survey, symbol->address)->refusal;

		if (refusal) {
			notice(match->probes->notices, "plockstat does not see %s: %s", name,
			       refusal);
			continue;
		}
		add_trigger(match, symbol->address, &entry_kind, entry_point);
		watch_returns(match, entry_point->set, symbol->address, LONGEST_TAIL_CHAIN);
	}
}

static void watch_futex_calls(const struct match *match, const struct probe_set *set)
{
	size_t count = 0;
	const struct syscall_site *sites = survey_syscalls(match->module->image->survey, &count);

	for (size_t i = 0; i < count; i++)
		if (sites[i].number == SYS_futex || sites[i].number < 0)
			add_trigger(match, sites[i].address, &futex_kind, set->entry_points);
}

static void watch(const struct match *match, const struct probe_set *set, enum lock_type type,
		  enum event event)
{
	enum effect relevant = event == RELEASE ? GIVES : event == FAILURE ? GIVES | TAKES : TAKES;

	if (event == SPIN || event == SPUN || match->probes->matching.purpose != MATCH_TO_ENABLE)
		return;
	for (size_t i = 0; i < COUNT_OF(lock_functions); i++)
		if (lock_functions[i].type == type && (lock_functions[i].effect & relevant))
			watch_function(match, &set->entry_points[i]);
	if (event == BLOCK || event == BLOCKED)
		watch_futex_calls(match, set);
}

/* --- The provider --- */

static struct probe_set *set_named(struct plockstat *plockstat, const char *provider)
{
	struct probe_set *set = map_get_name(&plockstat->sets, provider);

	if (!set) {
		set = ARENA_NEW(&plockstat->arena, struct probe_set);
		for (size_t i = 0; i < COUNT_OF(lock_functions); i++)
			set->entry_points[i] =
				(struct entry_point){ plockstat, set, &lock_functions[i] };
		map_put_name(&plockstat->sets, arena_strdup(&plockstat->arena, provider), set);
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

static struct error *match_event(const struct match *match, const char *provider,
				 enum lock_type type, enum event event)
{
	struct probe_name name = { provider, match->module->image->name, "",
				   probe_names[type][event] };

	if (!name.name || !glob_matches(match->description->name, name.name))
		return NULL;

	struct probe_set *set = set_named(match->state, provider);
	struct probe *probe = match_module_probe(match, name, LAYER_LIBRARY);

	TRY(match_enable(match, probe));
	set->probes[type][event] = probe;
	watch(match, set, type, event);
	return NULL;
}

/* As with pid, a description that leaves the provider open does not mean this one. */
static bool may_match_modules(const struct probe_name *description)
{
	return text_starts_with(description->provider, "plockstat");
}

static struct error *match_module(struct match *match)
{
	AUTO_FREE char *provider = match_provider_name(match, "plockstat");

	if (!provider || !may_match_modules(match->description) || !match_names_module(match) ||
	    !glob_matches(match->description->function, "") || !holds_the_locks(match->module))
		return NULL;
	for (enum lock_type type = 0; type < LOCK_TYPES; type++)
		for (enum event event = 0; event < EVENTS; event++)
			TRY(match_event(match, provider, type, event));
	return NULL;
}

static void free_operations(struct operations *operations)
{
	if (operations)
		vector_deinit(operations);
	free(operations);
}

static void observe(void *state, UNUSED struct probes *probes, const struct occurrence *occurrence)
{
	struct plockstat *plockstat = state;

	if (occurrence->kind == OCCURRENCE_THREAD_EXIT || occurrence->kind == OCCURRENCE_EXEC) {
		free_operations(map_get(&plockstat->operations, occurrence->thread->tid));
		map_remove(&plockstat->operations, occurrence->thread->tid);
	}
}

static void *create(UNUSED struct probes *probes)
{
	return xcalloc(1, sizeof(struct plockstat));
}

static void destroy(void *state)
{
	struct plockstat *plockstat = state;

	MAP_EACH(entry, &plockstat->operations)
		free_operations(entry->value);
	map_deinit(&plockstat->operations);
	map_deinit(&plockstat->sets);
	arena_deinit(&plockstat->arena);
	free(plockstat);
}

const struct provider plockstat_provider = {
	.name = "plockstat",
	.create = create,
	.destroy = destroy,
	.may_match_modules = may_match_modules,
	.match_module = match_module,
	.observe = observe,
};
