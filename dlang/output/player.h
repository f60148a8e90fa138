/*
 * dlang/output/player.h: plays records. It carries out the actions that DTrace defers, such as
 * printa() and system(), and hands whatever is to be shown to the output format.
 */
#pragma once

#include "dlang/output/callees.h"
#include "dlang/output/destination.h"
#include "dlang/output/faults.h"
#include "dlang/output/flows.h"
#include "dlang/output/output.h"
#include "dlang/output/slower.h"
#include "dlang/store/queue.h"

struct totals;

/* Brings the totals up to date with every thread's deltas. */
struct totals_settler {
	void (*settle)(void *context);
	void *context;
};

struct player {
	const struct output_format *format;
	struct output output;
	struct destination destination;
	struct options *options;
	struct totals *totals;
	struct totals_settler settler;
	struct callees callees;
	struct flows flows;
	struct slower slower;
	struct fault_log faults;
	struct value values[REGISTER_COUNT];
};

void player_init(struct player *player, const struct session_setting *setting,
		 struct totals *totals, struct totals_settler settler);
void player_deinit(struct player *player);

/* Which of enum record_detail the records need at present. */
unsigned player_details(const struct player *player);

/* The records are not trusted, but for their sizes. */
void player_play(struct player *player, const struct record_queue *records);

void player_end_thread(struct player *player, uint64_t thread);
void player_note_interrupt(struct player *player);

/* Shows the aggregations that printa() has not, and ends the output. */
void player_finish(struct player *player);
