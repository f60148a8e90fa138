/*
 * symbols/flat_rule.h: a row of call frame information, cut down to what nearly every frame needs.
 *
 * It recovers only the pc, the stack pointer and the frame pointer, and needs no DWARF to apply:
 *
 *	CFA = base + offset, or the word at that address
 *	sp  = CFA
 *	pc  = the word at base + offset
 *	fp  = the word at base + offset, or as it was
 *
 * This header is freestanding.
 */
#pragma once

#include "base/common.h"

enum flat_base { FLAT_NOTHING, FLAT_SP, FLAT_FP, FLAT_CFA };

enum flat_kind {
	FLAT_IMPOSSIBLE, /* the row says more than a flat rule can */
	FLAT_OUTERMOST,
	FLAT_PLAIN, /* the CFA is counted from the sp, and the rest from the CFA; no flag is set */
	FLAT_GENERAL,
	FLAT_FRAME_POINTER, /* there is no row, so the fp is taken to point at the caller's */
};

struct flat_rule {
	int32_t cfa_offset;
	int16_t pc_offset, fp_offset;
	uint8_t kind;                       /* enum flat_kind */
	uint8_t cfa_base, pc_base, fp_base; /* enum flat_base */
	bool loads_cfa;
	bool is_signal_frame; /* the caller was interrupted, so its pc is no return address */
	bool needs_linked_fp; /* the fp has been saved only if it points at that place, as in Go */
	bool is_generated; /* no file has the code, so jstack() may find a name for it elsewhere */
};
