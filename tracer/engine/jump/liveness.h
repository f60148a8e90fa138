/* tracer/engine/jump/liveness.h: words in a target that the kernel marks when the tracer dies. */
#pragma once

#include <linux/futex.h>

#include "base/vector.h"

/* Zeroed, it has none. */
struct liveness {
	VECTOR(struct liveness_list *) lists;
	size_t count;
};

/* It is in private memory, and its word is as far from it as every other link's. */
struct liveness_link {
	struct robust_list entry;
	struct liveness_list *list;
};

/* False if the kernel can keep no more. */
bool liveness_add(struct liveness *liveness, struct liveness_link *link, uint32_t *word);

/* Clears the word, so that it tells of no tracer, living or dead. */
void liveness_cut(struct liveness *liveness, struct liveness_link *link);

void liveness_deinit(struct liveness *liveness);

/* A bit that is set in the word until it is cut, or the tracer dies. */
uint32_t liveness_bit(void);
