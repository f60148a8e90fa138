/* tracer/engine/jump/liveness.h: words in a target that the kernel marks when the tracer dies. */
#pragma once

#include <linux/futex.h>

#include "base/common.h"

/* Zeroed, it has none. */
struct liveness_list {
	struct robust_list_head head;
	size_t count;

	/* libc's own list, which ours stands in for. */
	void *former_head;
	size_t former_size;
};

/*
 * `link` is private memory, and `word` is as far from it as in every other call. False if the
 * kernel can keep no more.
 */
bool liveness_add(struct liveness_list *liveness, struct robust_list *link, uint32_t *word);

/* Marks the word as if the tracer had died. */
void liveness_cut(struct liveness_list *liveness, struct robust_list *link);

void liveness_deinit(struct liveness_list *liveness);

/* What the word holds until the liveness futex is cut. */
uint32_t liveness_value(void);
