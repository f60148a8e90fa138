/*
 * tracer/image/outline.h: what is known of one function while it is being surveyed.
 *
 * Three passes add to it, and are repeated until none finds more code:
 *
 *	walk.c      follows the branches whose targets are written in them;
 *	evaluate.c  follows the registers, to find jump tables and the depth of the stack;
 *	gaps.c      tells code from data in the bytes that neither has reached.
 *
 * Most functions need only the first.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "tracer/image/layout.h"
#include "tracer/image/value.h"

/* What is known of each byte of the function. */
enum mark {
	MARK_START = 1 << 0,     /* of an instruction that can run */
	MARK_INSIDE = 1 << 1,    /* a later byte of one */
	MARK_TARGET = 1 << 2,    /* control comes here from elsewhere */
	MARK_MENTIONED = 1 << 3, /* its address is taken, as a label's or as data's */
	MARK_DATA = 1 << 4,      /* it is read */
	MARK_EXCLUSIVE = 1 << 5, /* after an exclusive load, up to its store */
	MARK_SWEPT = 1 << 6, /* an instruction starts here if the part is read straight through */
	MARK_UNDECIDED = 1 << 7, /* it is mentioned, and follows a call that may not return */

	MARK_CODE = MARK_START | MARK_INSIDE,
};

/* One range of the function's code: its body, or a fragment such as f.cold. */
struct part {
	struct range range;
	bool is_exclusive; /* all the code in it is this function's */
	bool is_swept;     /* MARK_SWEPT has been worked out */
	const uint8_t *bytes;
	uint8_t *marks;
};

enum junction_kind {
	JUNCTION_RETURN,
	JUNCTION_DEPARTURE, /* a direct jump out of the parts, or running off the end of one */
	JUNCTION_INDIRECT,  /* jump */
	JUNCTION_LOOP,      /* a direct jump to the entry */
	JUNCTION_SYSCALL,
};

/* An instruction where control may leave the function, loop to its entry or enter the kernel. */
struct junction {
	uint64_t address;
	enum junction_kind kind;
	uint64_t target; /* of a departure; 0 if it runs off the end */

	/* The other fields hold what evaluate.c has seen there. */
	bool is_evaluated;
	struct abstract_value stack;
	struct abstract_value number; /* of a system call */
	bool dispatches;              /* it has been seen to lead inside the function */
	bool is_open;                 /* its destinations are not all known */
	bool may_leave;
	bool may_loop;
};

struct outline {
	struct layout *layout;
	struct arena arena;
	uint64_t entry;
	VECTOR(struct part *) parts; /* the body first */
	struct landing_pads pads;
	VECTOR(struct junction *) junctions;
	struct map junction_by_address;

	struct address_list to_walk;
	struct address_list to_resume; /* calls and traps; what follows them is yet to be walked */
	struct address_list subroutine_sequels; /* what follows calls within the function */
	struct address_list strays;             /* code in gaps, where indirect jumps may lead */
	struct address_list mentions;           /* of addresses outside the parts */

	bool mentions_itself;
	bool calls_itself_within; /* it has subroutines, whose returns are not its own */
	bool is_evaluated;
	const char *refusal;
};

/* outline.c */

/* `outline` comes with `layout` and `entry` set, and all else zeroed. */
void outline_draw(struct outline *outline);
void outline_deinit(struct outline *outline);

#define AUTO_OUTLINE __attribute__((cleanup(outline_deinit)))

struct range outline_body(const struct outline *outline);

/* Adds the code around an address as a part, if there is any. */
bool outline_adopt(struct outline *outline, uint64_t address, bool is_exclusive);

/* NULL outside the parts. */
struct part *outline_part_at(const struct outline *outline, uint64_t address);

/* An address outside the parts has no marks, and takes none. */
unsigned outline_marks(const struct outline *outline, uint64_t address);
void outline_mark(struct outline *outline, uint64_t address, enum mark mark);

bool outline_decode(const struct outline *outline, uint64_t address, struct instruction *out);
bool outline_is_swept(struct outline *outline, uint64_t address);

/* Marks the function as unsafe to probe. Only the first reason is kept. */
void outline_refuse(struct outline *outline, uint64_t address, const char *reason);

/* walk.c */

bool outline_is_subroutine_call(const struct outline *outline, const struct instruction *call);

/* Marks all that direct branches lead to from an address. */
void walk_from(struct outline *outline, uint64_t address);

/* evaluate.c */

void evaluate_registers(struct outline *outline);

/* gaps.c */

enum code_likelihood {
	UNLIKE_CODE,
	LIKE_CODE,
	SURELY_CODE, /* it has a branch too well aimed to be chance */
};

/* How much the bytes from an address to the first unconditional branch look like code. */
enum code_likelihood gaps_likeness(const struct outline *outline, uint64_t address);

bool gaps_exist(const struct outline *outline);

/* Walks the gaps that are code, and says whether there were any. */
bool gaps_fill(struct outline *outline);

/* Refuses the function if a gap that is left could be where one of its jumps leads. */
void gaps_refuse_doubtful(struct outline *outline);
