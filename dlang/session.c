/*
 * A firing runs its routines, which queue their records. The records are played after the last
 * routine, which is why printa() sees what later clauses of the same firing aggregate.
 *
 * Under bufpolicy=ring the queue is not played but trimmed to bufsize, until the run ends.
 */
#include "dlang/session.h"

#include <errno.h>

#include "base/error.h"
#include "base/sink.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "dlang/session_state.h"

#define ELEMENTS_LIMIT (1ULL << 30)

enum {
	TABLE_OVERHEAD = 1024, /* is not charged to dynvarsize */
};

/* Running threads are asked once a firing, or trunc() would drop what came after printa(). */
static void settle_totals(void *context)
{
	struct session *session = context;

	VECTOR_EACH(thread, &session->threads)
		session_take_deltas(*thread);
	if (session->elsewhere.settle && !session->is_settled_elsewhere)
		session->elsewhere.settle(session->elsewhere.context);
	session->is_settled_elsewhere = true;
}

/* A table takes up to twice the size of what is in it. */
static uint64_t room_for_elements(const struct catalog *catalog, const struct options *options)
{
	uint64_t for_speculations = LESSER(options->specsize, ELEMENTS_LIMIT) * options->nspec;

	return (options->dynvarsize == OPTION_UNSET ? ELEMENTS_LIMIT
						    : options->dynvarsize + TABLE_OVERHEAD) +
	       (catalog->speculates ? LESSER(2 * for_speculations + TABLE_OVERHEAD, ELEMENTS_LIMIT)
				    : 0);
}

struct error *session_create(const struct session_setting *setting, struct session **out)
{
	const struct catalog *catalog = program_catalog(setting->program);
	const struct options *options = setting->options;

	TRY(session_check(setting->program, options));

	struct session *session = xmalloc(sizeof *session);
	*session = (struct session){
		.setting = *setting,
		.catalog = catalog,
		.image = { .strsize = options->strsize,
			   .scratchsize = options->scratchsize,
			   .maxframes = options->maxframes,
			   .nspec = options->nspec,
			   .specsize = options->specsize,
			   .may_destroy = options->destructive },
		.globals_budget.left = CATALOG_SCOPE_LIMIT,
		.elements_budget.left = room_for_elements(catalog, options),
		.tasks_budget.left = ELEMENTS_LIMIT,
	};
	storage_init(&session->own_globals, &session->globals_budget);
	storage_init(&session->own_global_elements, &session->elements_budget);
	session->globals = &session->own_globals.area;
	session->global_elements = &session->own_global_elements.area;
	totals_init(&session->totals, catalog);
	player_init(&session->player, setting, &session->totals,
		    (struct totals_settler){ settle_totals, session });
	*out = session;
	return NULL;
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	while (session->threads.count > 0)
		session_remove_thread(session, vector_last(&session->threads));
	vector_deinit(&session->threads);
	session_end_tasks(session, ALL_PROCESSES);
	map_deinit(&session->tasks);
	player_deinit(&session->player);
	buffer_deinit(&session->rendering);
	queue_deinit(&session->records);
	totals_deinit(&session->totals);
	storage_release(&session->own_global_elements);
	storage_release(&session->own_globals);
	free(session);
}

/* The catalog's arrays move when a clause is compiled in the middle of a run. */
const struct machine_image *session_image(struct session *session)
{
	const struct catalog *catalog = session->catalog;

	session->constants.bytes = (uint8_t *)catalog->constants.bytes;
	session->constants.size = catalog->constants.length;
	session->image.fields = catalog->fields.items;
	session->image.variables = catalog->variables.items;
	session->image.aggregations = catalog->aggregations.items;
	session->image.actions = catalog->actions.items;
	session->image.record_details = player_details(&session->player);
	return &session->image;
}

static bool is_stopping(const struct session *session)
{
	return session->has_exited || session->is_full;
}

static void run_probe(struct session_thread *thread, const struct probe *probe,
		      const uint64_t *error_arguments, const struct resumption *from);

static enum machine_outcome run_routine(struct machine *machine, const struct routine *routine,
					const struct resumption *from)
{
	if (!from)
		return machine_run(machine, routine, RUN_WHOLE_CLAUSE);
	if (from->fault) {
		machine->fault = *from->fault;
		return MACHINE_FAULTED;
	}
	machine->timestamp = from->timestamp;
	return machine_run(machine, routine, RUN_BODY);
}

static void fire_error(struct session_thread *thread, const struct probe *probe,
		       const struct routine *routine)
{
	struct session *session = thread->session;
	const struct fault *fault = &thread->machine.fault;
	const struct probe *error = probe_table_find(session->setting.probes, PROBE_ERROR);
	const uint64_t arguments[ERROR_ARGUMENT_COUNT] = {
		0, probe->id, routine->clause_number, fault->offset, fault->code, fault->value,
	};

	if (!session->setting.options->noerror)
		session_report_fault(session, probe, routine, fault);
	if (probe->id == PROBE_ERROR)
		session->mishaps[MISHAP_ERROR_IN_ERROR]++;
	else if (error)
		run_probe(thread, error, arguments, NULL);
}

static void run_probe(struct session_thread *thread, const struct probe *probe,
		      const uint64_t *error_arguments, const struct resumption *from)
{
	const char *names[] = { probe->name.provider, probe->name.module, probe->name.function,
				probe->name.name };
	struct machine *machine = &thread->machine;
	bool was_stopping = is_stopping(thread->session) || probe->id == PROBE_END;

	for (size_t i = from ? from->routine : 0; i < probe->routines.count; i++, from = NULL) {
		machine->probe_id = probe->id;
		machine->probe_names = names;
		machine->error_arguments = error_arguments;

		const struct routine *routine = probe->routines.items[i];
		enum machine_outcome outcome = run_routine(machine, routine, from);

		if (routine->keeps_scratch)
			machine->scratch_kept = machine->scratch_used;
		if (outcome == MACHINE_FAULTED)
			fire_error(thread, probe, routine);
		if (is_stopping(thread->session) && !was_stopping)
			break;
	}
	machine->probe_names = NULL;
}

static void play_records(struct session *session)
{
	struct sink *output = session->setting.output;

	session->is_settled_elsewhere = false;
	player_play(&session->player, &session->records);
	queue_empty(&session->records);
	if (output->is_terminal)
		sink_flush(output);
}

void session_play(struct session *session)
{
	const struct options *options = session->setting.options;

	if (options->bufpolicy == BUFPOLICY_RING)
		queue_shrink(&session->records, options->bufsize);
	else if (queue_size(&session->records) > 0)
		play_records(session);
}

void session_resume(struct session_thread *thread, const struct probe *probe, struct firing *firing,
		    const struct resumption *resumption)
{
	struct session *session = thread->session;

	if (is_stopping(session) && probe->id != PROBE_END)
		return;
	session_image(session);
	thread->machine.firing = firing;
	thread->machine.scratch_kept = 0;
	session_enter_task(thread, firing->task);
	run_probe(thread, probe, NULL, resumption);
	session_leave_task(thread);
	session_play(session);
}

void session_fire(struct session_thread *thread, const struct probe *probe, struct firing *firing)
{
	machine_begin_firing(&thread->machine);
	session_resume(thread, probe, firing, NULL);
}

void session_flush(struct session *session)
{
	sink_flush(session->setting.output);
	VECTOR_EACH(thread, &session->threads)
		session_take_mishaps(*thread);
	session_report_drops(session);
}

bool session_is_over(const struct session *session)
{
	return is_stopping(session) || session->setting.output->write_errno;
}

void session_note_interrupt(struct session *session)
{
	player_note_interrupt(&session->player);
}

struct error *session_finish(struct session *session)
{
	play_records(session);
	player_finish(&session->player);
	session_flush(session);
	fault_log_sum_up(&session->player.faults);
	session_report_cut_strings(session);

	errno = session->setting.output->write_errno;
	return errno ? error_from_errno("cannot write the output") : NULL;
}

int session_exit_status(const struct session *session)
{
	return session->exit_status;
}
