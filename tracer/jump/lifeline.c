/*
 * A lifeline is a robust futex that the tracer's first thread holds. However a thread ends, the
 * kernel walks its list of those and sets FUTEX_OWNER_DIED in each. A pthread mutex would do the
 * same, but keeps the list's pointers beside the word, where the target could change them.
 */
#include "tracer/jump/lifeline.h"

#include <sys/syscall.h>
#include <unistd.h>

static bool register_list(struct lifelines *lifelines, long futex_offset)
{
	if (lifelines->head.list.next)
		return true;
	if (syscall(SYS_get_robust_list, 0, &lifelines->former_head, &lifelines->former_size) < 0)
		return false;
	lifelines->head = (struct robust_list_head){ .list.next = &lifelines->head.list,
						     .futex_offset = futex_offset };
	if (syscall(SYS_set_robust_list, &lifelines->head, sizeof lifelines->head) < 0)
		lifelines->head.list.next = NULL;
	return lifelines->head.list.next;
}

uint32_t lifeline_value(void)
{
	return gettid();
}

bool lifeline_add(struct lifelines *lifelines, struct robust_list *link, uint32_t *word)
{
	if (lifelines->count >= ROBUST_LIST_LIMIT ||
	    !register_list(lifelines, (char *)word - (char *)link))
		return false;
	link->next = lifelines->head.list.next;
	__atomic_store_n(&lifelines->head.list.next, link, __ATOMIC_RELEASE);
	__atomic_store_n(word, lifeline_value(), __ATOMIC_RELEASE);
	lifelines->count++;
	return true;
}

void lifeline_cut(struct lifelines *lifelines, struct robust_list *link)
{
	struct robust_list *before = &lifelines->head.list;

	__atomic_store_n((uint32_t *)((char *)link + lifelines->head.futex_offset),
			 FUTEX_OWNER_DIED, __ATOMIC_RELEASE);
	while (before->next != link)
		before = before->next;
	before->next = link->next;
	lifelines->count--;
}

void lifelines_deinit(struct lifelines *lifelines)
{
	if (lifelines->head.list.next)
		syscall(SYS_set_robust_list, lifelines->former_head, lifelines->former_size);
}
