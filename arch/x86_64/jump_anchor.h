/* arch/x86_64/jump_anchor.h: the offsets in struct jump_anchor, for machine code. */
#pragma once

#define ANCHOR_LIFELINE 0
#define ANCHOR_IS_RECALLED 4
#define ANCHOR_SELF 8
#define ANCHOR_ENTRY 16
#define ANCHOR_SAVED(word) (24 + 8 * (word))

/* A call-out keeps its plan's address this far before the place that its call returns to. */
#define PLAN_BEFORE_RETURN 47
