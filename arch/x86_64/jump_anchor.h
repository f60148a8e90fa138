/* arch/x86_64/jump_anchor.h: the offsets in struct jump_anchor, for machine code. */
#pragma once

/*
 * The anchor lies this far above the GS base. If generated code sets the base without our
 * knowledge, a call-out then faults rather than reaching the memory that the program has there.
 */
#define ANCHOR_FROM_BASE 0x7f000000

#define ANCHOR_LIVENESS 0
#define ANCHOR_IS_RECALLED 4
#define ANCHOR_SELF 8
#define ANCHOR_SHORTCUT_FLAGS 16
#define ANCHOR_SAVED(word) (24 + 8 * (word))

/* A call-out keeps its plan's address this far before the place that its call returns to. */
#define PLAN_BEFORE_RETURN 87

/* What the kernel sets in the liveness futex when the tracer dies. */
#define OWNER_DIED_BIT 30
