/*
 * glibc has no probes of its own for locks, so the events are inferred at three kinds of site:
 *
 *	a lock function's entry		notes the operation in the thread; release
 *	a futex call			block, if it waits for that operation's lock
 *	the function's return		blocked, and acquire or error
 *
 * A release fires before it happens and an acquire after, so two holders never seem to overlap.
 */
#include "tracer/probe/locks.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "dlang/runtime/area.h"
#include "dlang/runtime/firing.h"

/* 0 if it cannot be read. */
static int read_int(struct firing *firing, uint64_t address)
{
	int value;

	return firing->operations->read(firing, address, &value, sizeof value) == sizeof value
		       ? value
		       : 0;
}

#define MUTEX_MEMBER(firing, lock, member)                                                         \
	read_int(firing, (lock) + offsetof(struct __pthread_mutex_s, member))

static uint32_t operation_count(const struct locks *locks)
{
	return LESSER(READ_ONCE(locks->count), (uint32_t)MOST_LOCK_OPERATIONS);
}

/*
 * The operation that was called with this stack pointer, or NULL. Any later ones have been
 * abandoned, by longjmp or a cancellation. Frames cannot be ordered, since a handler may have a
 * stack of its own.
 */
static struct lock_operation *come_back_to(struct locks *locks, uint64_t sp)
{
	for (uint32_t i = operation_count(locks); i-- > 0;) {
		if (locks->operations[i].frame == sp) {
			locks->count = i + 1;
			locks->subject = i;
			return &locks->operations[i];
		}
	}
	return NULL;
}

/* With no room left, the outermost gives way: longjmp has most likely abandoned it. */
static struct lock_operation *push_operation(struct locks *locks)
{
	uint32_t index = READ_ONCE(locks->count);

	if (index >= MOST_LOCK_OPERATIONS) {
		for (index = 0; index + 1 < MOST_LOCK_OPERATIONS; index++)
			locks->operations[index] = locks->operations[index + 1];
	}
	locks->count = index + 1;
	locks->subject = index;
	return &locks->operations[index];
}

/* The release of a mutex that another thread holds may well be refused, so it awaits the result. */
static unsigned begin_release(struct lock_operation *operation, int32_t tid,
			      const struct lock_hit *hit)
{
	uint64_t lock = operation->lock;

	if (operation->type == LOCK_RWLOCK)
		operation->writes =
			read_int(hit->firing, lock + offsetof(struct __pthread_rwlock_arch_t,
							      __cur_writer)) != 0;
	else
		operation->owes_release =
			MUTEX_MEMBER(hit->firing, lock, __kind) != PTHREAD_MUTEX_NORMAL &&
			MUTEX_MEMBER(hit->firing, lock, __owner) != tid;
	return operation->owes_release ? 0 : 1U << LOCK_RELEASE;
}

static unsigned note_call(struct locks *locks, struct lock_step step, const struct lock_hit *hit)
{
	struct lock_operation *operation = come_back_to(locks, hit->sp);
	uint64_t lock = hit->words[step.effect == LOCK_WAITS ? 1 : 0];

	/* An older version of a lock function jumps to the new one, as part of the same call. */
	if (operation && operation->lock == lock && operation->effect == step.effect &&
	    !operation->has_blocked)
		return 0;
	operation = operation ?: push_operation(locks);
	*operation = (struct lock_operation){ lock, hit->sp, step.type, step.effect,
					      .writes = step.effect == LOCK_TAKES_TO_WRITE };
	return step.effect & LOCK_GIVES ? begin_release(operation, locks->tid, hit) : 0;
}

static bool waits_for(const struct lock_hit *call, const struct lock_operation *operation)
{
	size_t size = operation->type == LOCK_MUTEX ? sizeof(int) : sizeof(pthread_rwlock_t);
	int command = (int)call->words[2] & FUTEX_CMD_MASK;

	return call->words[0] == SYS_futex && call->words[1] - operation->lock < size &&
	       (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
		command == FUTEX_LOCK_PI2);
}

static unsigned note_futex(struct locks *locks, const struct lock_hit *hit)
{
	for (uint32_t i = operation_count(locks); i-- > 0;) {
		struct lock_operation *operation = &locks->operations[i];
		bool had_blocked = operation->has_blocked;

		if (waits_for(hit, operation)) {
			locks->subject = i;
			operation->has_blocked = true;
			return had_blocked ? 0 : 1U << LOCK_BLOCK;
		}
	}
	return 0;
}

static bool has_succeeded(const struct lock_operation *operation, int error)
{
	return error == 0 || error == EOWNERDEAD ||
	       (operation->effect == LOCK_WAITS && error == ETIMEDOUT);
}

static unsigned note_return(struct locks *locks, const struct lock_hit *hit)
{
	const struct lock_operation *operation = come_back_to(locks, hit->sp);
	int error = (int)hit->words[0];

	if (!operation)
		return 0;
	locks->count--;
	locks->error = error;

	unsigned due = operation->has_blocked ? 1U << LOCK_BLOCKED : 0;
	if (!has_succeeded(operation, error))
		return due | (error != EBUSY ? 1U << LOCK_FAILURE : 0);
	return due | (operation->owes_release ? 1U << LOCK_RELEASE : 0) |
	       (operation->effect & LOCK_TAKES ? 1U << LOCK_ACQUIRE : 0);
}

void locks_note(struct locks *locks, struct lock_step step, const struct lock_hit *hit)
{
	if (step.action == LOCK_NOTE_CALL)
		locks->due = note_call(locks, step, hit);
	else if (step.action == LOCK_NOTE_RETURN)
		locks->due = note_return(locks, hit);
	else
		locks->due = note_futex(locks, hit);
}

static const struct lock_operation *subject_of(const struct locks *locks)
{
	return &locks->operations[locks->subject % MOST_LOCK_OPERATIONS];
}

bool locks_event_is_due(const struct locks *locks, struct lock_step step)
{
	return locks->due >> step.event & 1 && subject_of(locks)->type == step.type;
}

/* The last argument of a probe. */
static uint64_t detail_of(const struct locks *locks, struct lock_step step, struct firing *firing)
{
	const struct lock_operation *operation = subject_of(locks);

	if (step.event == LOCK_BLOCKED)
		return has_succeeded(operation, locks->error);
	if (step.event == LOCK_FAILURE)
		return (uint64_t)locks->error;
	if (step.type == LOCK_RWLOCK || step.event == LOCK_BLOCK ||
	    (step.event == LOCK_RELEASE && operation->owes_release))
		return 0;
	return (unsigned)MUTEX_MEMBER(firing, operation->lock, __count) > 1;
}

uint64_t locks_argument(const struct locks *locks, struct lock_step step, struct firing *firing,
			uint64_t index)
{
	uint64_t last = step.type == LOCK_RWLOCK ? 2 : 1;

	if (index == 0)
		return subject_of(locks)->lock;
	if (index < last)
		return subject_of(locks)->writes;
	return index == last ? detail_of(locks, step, firing) : 0;
}
