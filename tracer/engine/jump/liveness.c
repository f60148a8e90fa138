/*
 * A liveness futex is a robust futex that a thread of the tracer holds. However a thread ends, the
 * kernel walks its list of those and sets FUTEX_OWNER_DIED in each. A pthread mutex would do the
 * same, but keeps the list's pointers beside the word, where the target could change them.
 *
 * The kernel gives up after ROBUST_LIST_LIMIT entries. The first thread holds so many, and each
 * further list has a thread that does nothing else.
 */
#include "tracer/engine/jump/liveness.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/os/death_signal.h"
#include "tracer/os/helper_thread.h"

enum { MOST_TRIES_FOR_AN_ID = 1 << 14 };

struct liveness_list {
	struct robust_list_head head;
	size_t count;
	pid_t holder; /* 0 if it could not be registered */

	/* libc's own list, which ours stands in for. */
	void *former_head;
	size_t former_size;

	pthread_t keeper;
	sem_t has_begun, may_end;
};

uint32_t liveness_bit(void)
{
	static pid_t tracer; /* Each call-out needs it, and getpid() is a system call. */

	if (!tracer)
		tracer = getpid();
	return tracer & -tracer;
}

/* A futex holds its owner's ID. */
static void hold(struct liveness_list *list)
{
	bool is_held =
		gettid() & liveness_bit() &&
		syscall(SYS_get_robust_list, 0, &list->former_head, &list->former_size) == 0 &&
		syscall(SYS_set_robust_list, &list->head, sizeof list->head) == 0;

	list->holder = is_held ? gettid() : 0;
}

static void let_go(const struct liveness_list *list)
{
	if (list->holder)
		syscall(SYS_set_robust_list, list->former_head, list->former_size);
}

static void *keep(void *context)
{
	struct liveness_list *list = context;

	death_signal_prepare_thread();
	hold(list);
	sem_post(&list->has_begun);
	while (sem_wait(&list->may_end) < 0)
		continue;
	let_go(list);
	return NULL;
}

static void end_keeper(struct liveness_list *list)
{
	sem_post(&list->may_end);
	pthread_join(list->keeper, NULL);
}

/* Call-outs test only liveness_bit(), so threads are made until one has that bit in its ID. */
static void start_keeper(struct liveness_list *list)
{
	sem_init(&list->has_begun, false, 0);
	sem_init(&list->may_end, false, 0);
	for (int i = 0; i < MOST_TRIES_FOR_AN_ID && helper_thread_start(&list->keeper, keep, list);
	     i++) {
		while (sem_wait(&list->has_begun) < 0)
			continue;
		if (list->holder)
			break;
		end_keeper(list);
	}
}

static struct liveness_list *list_with_room(struct liveness *liveness, long futex_offset)
{
	VECTOR_EACH(each, &liveness->lists)
		if ((*each)->count < ROBUST_LIST_LIMIT)
			return *each;

	struct liveness_list *list = xcalloc(1, sizeof *list);
	list->head = (struct robust_list_head){ .list.next = &list->head.list,
						.futex_offset = futex_offset };
	if (liveness->lists.count == 0)
		hold(list);
	else
		start_keeper(list);
	vector_push(&liveness->lists, list);
	return list;
}

bool liveness_add(struct liveness *liveness, struct liveness_link *link, uint32_t *word)
{
	struct liveness_list *list = list_with_room(liveness, (char *)word - (char *)link);

	if (!list->holder)
		return false;
	*link = (struct liveness_link){ { list->head.list.next }, list };
	__atomic_store_n(&list->head.list.next, &link->entry, __ATOMIC_RELEASE);
	__atomic_store_n(word, list->holder, __ATOMIC_RELEASE);
	list->count++;
	liveness->count++;
	return true;
}

void liveness_cut(struct liveness *liveness, struct liveness_link *link)
{
	struct liveness_list *list = link->list;
	struct robust_list *before = &list->head.list;

	__atomic_store_n((uint32_t *)((char *)link + list->head.futex_offset), 0, __ATOMIC_RELEASE);
	while (before->next != &link->entry)
		before = before->next;
	before->next = link->entry.next;
	list->count--;
	liveness->count--;
}

void liveness_deinit(struct liveness *liveness)
{
	VECTOR_EACH(list, &liveness->lists) {
		if (list == liveness->lists.items)
			let_go(*list);
		else if ((*list)->holder)
			end_keeper(*list);
		free(*list);
	}
	vector_deinit(&liveness->lists);
}
