/*
 * A liveness futex is a robust futex that the tracer's first thread holds. However a thread ends,
 * the kernel walks its list of those and sets FUTEX_OWNER_DIED in each. A pthread mutex would do
 * the same, but keeps the list's pointers beside the word, where the target could change them.
 */
#include "tracer/engine/jump/liveness.h"

#include <sys/syscall.h>
#include <unistd.h>

static bool register_list(struct liveness_list *liveness, long futex_offset)
{
	if (liveness->head.list.next)
		return true;
	if (syscall(SYS_get_robust_list, 0, &liveness->former_head, &liveness->former_size) < 0)
		return false;
	liveness->head = (struct robust_list_head){ .list.next = &liveness->head.list,
						    .futex_offset = futex_offset };
	if (syscall(SYS_set_robust_list, &liveness->head, sizeof liveness->head) < 0)
		liveness->head.list.next = NULL;
	return liveness->head.list.next;
}

uint32_t liveness_value(void)
{
	return gettid();
}

bool liveness_add(struct liveness_list *liveness, struct robust_list *link, uint32_t *word)
{
	if (liveness->count >= ROBUST_LIST_LIMIT ||
	    !register_list(liveness, (char *)word - (char *)link))
		return false;
	link->next = liveness->head.list.next;
	__atomic_store_n(&liveness->head.list.next, link, __ATOMIC_RELEASE);
	__atomic_store_n(word, liveness_value(), __ATOMIC_RELEASE);
	liveness->count++;
	return true;
}

void liveness_cut(struct liveness_list *liveness, struct robust_list *link)
{
	struct robust_list *before = &liveness->head.list;

	__atomic_store_n((uint32_t *)((char *)link + liveness->head.futex_offset), FUTEX_OWNER_DIED,
			 __ATOMIC_RELEASE);
	while (before->next != link)
		before = before->next;
	before->next = link->next;
	liveness->count--;
}

void liveness_deinit(struct liveness_list *liveness)
{
	if (liveness->head.list.next)
		syscall(SYS_set_robust_list, liveness->former_head, liveness->former_size);
}
