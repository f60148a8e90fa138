#include "dlang/output/player.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/sink.h"
#include "dlang/catalog.h"
#include "dlang/options.h"
#include "dlang/output/path.h"
#include "dlang/output/shell.h"
#include "dlang/store/order.h"
#include "dlang/store/totals.h"

/* Calls an operation of the format, if it has it. */
#define TELL(player, operation, ...)                                                               \
	((player)->format->operation                                                               \
		 ? (player)->format->operation(&(player)->output, ##__VA_ARGS__)                   \
		 : (void)0)

/* Under --slower, what a record does is done at once, and what it shows may wait. */
enum record_part {
	PART_SHOWN = 1 << 0,
	PART_EFFECTS = 1 << 1,
	PART_ALL = PART_SHOWN | PART_EFFECTS
};

static void show_event(void *context, struct event *event);

static bool tell_call_ended(void *context, struct flow *flow, struct open_call *call)
{
	struct player *player = context;

	if (player->options->slower && !slower_end_call(&player->slower, flow, call))
		return false;
	TELL(player, call_ended, flow, call);
	return true;
}

void player_init(struct player *player, const struct session_setting *setting,
		 struct totals *totals, struct totals_settler settler)
{
	const struct output_format *format = setting->options->oformat;

	*player = (struct player){
		.format = format,
		.output = { .text = &setting->output->pending,
			    .sink = setting->output,
			    .is_terminal = setting->output->is_terminal,
			    .options = setting->options,
			    .catalog = totals->catalog,
			    .probes = setting->probes,
			    .namer = setting->namer,
			    .log = setting->log,
			    .state = xcalloc(1, format->state_size) },
		.options = setting->options,
		.totals = totals,
		.settler = settler,
		.faults.log = setting->log,
		.flows.listener = { tell_call_ended, player },
		.slower = { .options = setting->options, .show = show_event, .context = player },
	};
	destination_init(&player->destination, setting->output);
	TELL(player, start);
}

void player_deinit(struct player *player)
{
	flows_end_all(&player->flows);
	TELL(player, deinit);
	free(player->output.state);
	callees_deinit(&player->callees);
	fault_log_deinit(&player->faults);
	destination_deinit(&player->destination);
}

/* At a trap, learning the CPU costs more than all the rest, and --slower would drop nearly all. */
static bool shows_cpu(const struct options *options)
{
	return !options->slower && (!options->quiet || options_show_flow(options));
}

unsigned player_details(const struct player *player)
{
	const struct options *options = player->options;

	return player->format->details | (options->flowtime || options->slower ? RECORD_TIME : 0) |
	       (options_follow_calls(options) ? RECORD_TASK : 0) |
	       (shows_cpu(options) ? RECORD_CPU : 0);
}

static void show_rows(struct player *player, const uint32_t *indices, size_t count,
		      const struct action *printa)
{
	const struct options *options = player->options;
	struct rows rows;

	rows_init(&rows, player->totals, indices, count);
	if (options->aggnonzero)
		rows_drop_zeros(&rows);
	rows_sort(&rows, (struct row_order){ .by_key = options->aggsortkey,
					     .is_reversed = options->aggsortrev,
					     .first_key = options->aggsortkeypos,
					     .first_column = options->aggsortpos });
	for (size_t i = 0; i < count && rows.count > 0; i++)
		totals_at(player->totals, indices[i])->was_printed = true;
	TELL(player, rows, &rows, printa);
	rows_deinit(&rows);
}

static int64_t integer_of(const struct value *value)
{
	return value->field->is_signed ? value_signed(value) : (int64_t)value_unsigned(value);
}

static struct error *act_on_aggregations(struct player *player, const struct datum *datum)
{
	const struct action *action = datum->action;
	uint32_t index = action->aggregations[0];
	int64_t number = datum->count > 0 ? integer_of(datum->values) : 0;

	player->settler.settle(player->settler.context);
	if (action->kind == ACTION_PRINTA)
		show_rows(player, action->aggregations, action->aggregation_count, action);
	else if (action->kind == ACTION_CLEAR)
		totals_clear(player->totals, index);
	else if (action->kind == ACTION_AGGADD)
		return totals_add(player->totals, index, action->aggregations[1]);
	else if (action->kind == ACTION_AGGMOVE)
		return totals_move(player->totals, index, action->aggregations[1]);
	else if (action->kind == ACTION_TRUNC)
		totals_truncate(player->totals, index, number);
	else if (action->kind == ACTION_NORMALIZE && number == 0)
		return error_create("cannot normalize by 0");
	else
		totals_at(player->totals, index)->divisor = number ? number : 1;
	return NULL;
}

static struct error *set_option(struct player *player, const struct datum *datum)
{
	const char *name = datum->values[0].bytes;
	const char *value = datum->count > 1 ? datum->values[1].bytes : NULL;

	return error_wrap(options_set(player->options, name, value, OPTION_FROM_SETOPT),
			  "couldn't set option \"%s\" to \"%s\"", name, value ? value : "1");
}

static struct error *run_command(struct player *player, const struct format *format,
				 const struct text_list *texts, struct arena *arena)
{
	AUTO_VECTOR struct text_list arguments = { 0 };

	TRY(shell_arguments(arena, format, texts, player->options->file_limit, &arguments));
	vector_push(&arguments, NULL);
	return destination_run(&player->destination, arguments.items);
}

static struct error *reopen(struct player *player, const struct format *format,
			    const struct text_list *texts)
{
	AUTO_BUFFER struct buffer path = { 0 };

	TRY(path_from_format(&player->output, format, texts, &path));
	TRY(destination_reopen(&player->destination, buffer_text(&path)));
	player->output.is_terminal = player->destination.sink->is_terminal;
	return NULL;
}

/* system() and freopen(). */
static struct error *act_on_text(struct player *player, const struct datum *datum)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_VECTOR struct text_list texts = { 0 };

	if (!player->options->destructive)
		return error_create("Destructive actions not allowed; -w allows them");
	printf_convert(&player->output, datum, &arena, &texts);
	if (datum->action->kind == ACTION_SYSTEM)
		return run_command(player, datum->action->format, &texts, &arena);
	return reopen(player, datum->action->format, &texts);
}

static struct error *act(struct player *player, const struct datum *datum)
{
	switch (datum->action->kind) {
	case ACTION_DEFAULT:
		return NULL;
	case ACTION_TRACE:
	case ACTION_TRACEMEM:
	case ACTION_PRINT:
	case ACTION_PRINTF:
		TELL(player, datum, datum);
		return NULL;
	case ACTION_SYSTEM:
	case ACTION_FREOPEN:
		return act_on_text(player, datum);
	case ACTION_FTRUNCATE:
		return destination_truncate(&player->destination);
	case ACTION_SETOPT:
		return set_option(player, datum);
	default:
		return act_on_aggregations(player, datum);
	}
}

static bool unpack_datum(struct player *player, struct unpacker *unpacker, struct datum *datum)
{
	const struct catalog *catalog = player->output.catalog;
	uint64_t index;

	if (!unpack_word(unpacker, &index) || index >= catalog->actions.count)
		return false;

	const struct action *action = &catalog->actions.items[index];
	*datum = (struct datum){ action, player->values, action->values.count };
	return datum->count == 0 ||
	       unpack_values(unpacker, &catalog->fields.items[action->values.first], datum->count,
			     player->values);
}

static enum record_part part_of(const struct action *action)
{
	return action_reach(action) == REACH_OUTPUT ? PART_SHOWN : PART_EFFECTS;
}

static void play_event(struct player *player, struct event *event, enum record_part parts)
{
	const struct record_header *record = event->record;
	struct unpacker unpacker = { (const uint8_t *)(record + 1),
				     (const uint8_t *)record + record->size };
	struct datum datum;
	bool has_datum = unpack_datum(player, &unpacker, &datum);

	if (has_datum && datum.action->kind == ACTION_DEFAULT)
		event->flow_values = datum;
	if (parts & PART_SHOWN)
		TELL(player, begin_record, event);
	for (; has_datum; has_datum = unpack_datum(player, &unpacker, &datum)) {
		AUTO_ERROR struct error *error =
			parts & part_of(datum.action) ? act(player, &datum) : NULL;

		if (error)
			fault_log_report(
				&player->faults, event->probe, record->clause_number,
				(struct fault_origin){ "failed action", *datum.action->position },
				error->message);
	}
	if (parts & PART_SHOWN)
		TELL(player, end_record, event);
}

static void show_event(void *context, struct event *event)
{
	play_event(context, event, PART_SHOWN);
}

/* A record outside all calls, such as END's, is played whole so that its parts stay in order. */
static void offer_event(struct player *player, struct flow *flow, struct event *event)
{
	bool is_of_call =
		flow_arrow_of(event->probe) == ARROW_RETURN || (flow && flow->calls.count);

	if (player->options->slower && is_of_call) {
		slower_take(&player->slower, flow, event);
		play_event(player, event, PART_EFFECTS);
	} else {
		play_event(player, event, PART_ALL);
	}
}

static bool same_firing(const struct record_header *a, const struct record_header *b)
{
	return b && a->thread == b->thread && a->firing == b->firing;
}

/* Whether another record of the same firing and probe comes after this one. */
static bool has_sequel(const struct record_queue *records, const struct record_header *record)
{
	const struct record_header *next = queue_next(records, record);

	while (same_firing(record, next) && next->probe_id != record->probe_id)
		next = queue_next(records, next);
	return same_firing(record, next);
}

void player_play(struct player *player, const struct record_queue *records)
{
	const struct record_header *last_arrow = NULL;

	for (const struct record_header *record = NULL; (record = queue_next(records, record));) {
		struct event event = { .record = record,
				       .probe = probe_table_find(player->output.probes,
								 record->probe_id) };
		struct flow *flow = NULL;

		if (!event.probe)
			continue;
		if (record->callee)
			event.probe = callees_probe(&player->callees, &player->output.namer,
						    event.probe, record->callee);
		if (options_follow_calls(player->options)) {
			bool repeats = flow_arrow_of(event.probe) == ARROW_ENTRY
					       ? same_firing(record, last_arrow)
					       : has_sequel(records, record);

			flow = flows_advance(&player->flows, event.probe, record, !repeats,
					     &event.flow);
			last_arrow = event.flow.arrow == ARROW_NONE ? last_arrow : record;
		}
		offer_event(player, flow, &event);
		output_spill(&player->output);
	}
}

/* A call that hangs makes no more records, and is the slowest of all. */
void player_end_thread(struct player *player, uint64_t thread)
{
	flows_end_thread(&player->flows, thread,
			 player->options->slower ? clock_now_ns(CLOCK_MONOTONIC) : 0);
}

void player_note_interrupt(struct player *player)
{
	TELL(player, separate);
}

void player_finish(struct player *player)
{
	uint32_t count = player->output.catalog->aggregations.count;

	flows_end_all(&player->flows);
	if (player->options->slower)
		slower_sum_up(&player->slower, player->output.log);
	player->settler.settle(player->settler.context);
	TELL(player, separate);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t index = player->options->aggsortrev ? count - 1 - i : i;

		if (!totals_at(player->totals, index)->was_printed)
			show_rows(player, &index, 1, NULL);
	}
	TELL(player, finish);
}
