/* The tracer as the host of a thread's machine: its buffer, and the operations that it calls. */
#include "dlang/options.h"
#include "dlang/session_state.h"

enum {
	WORKING_LIMIT = 512 << 20, /* variables without keys, temporaries, scratch and one record */
	DELTAS_LIMIT = 256 << 10,  /* small enough to stay in the cache */
	STRINGS_PER_KEY = 16,      /* that the deltas must be able to hold beyond that */
};

static struct session_thread *thread_of(struct machine *machine)
{
	return CONTAINER_OF(machine, struct session_thread, machine);
}

void session_take_deltas(struct session_thread *thread)
{
	struct session *session = thread->session;

	session->mishaps[MISHAP_AGGREGATION_DROPPED] +=
		totals_take_in(&session->totals, thread->machine.areas[AREA_DELTAS]);
}

void session_take_mishaps(struct session_thread *thread)
{
	for (size_t kind = 0; kind < MISHAP_COUNT; kind++) {
		uint64_t count = READ_ONCE(thread->machine.state->mishaps[kind]);

		thread->session->mishaps[kind] += count - thread->mishaps_taken[kind];
		thread->mishaps_taken[kind] = count;
	}
}

/* Under bufpolicy=fill, the first record that does not fit ends the run. END's always fit. */
static bool admit(struct session *session, const struct record_header *record)
{
	const struct options *options = session->setting.options;

	if (options->bufpolicy != BUFPOLICY_FILL || record->probe_id == PROBE_END)
		return true;
	session->bytes_recorded += record->size;
	session->is_full = session->bytes_recorded > options->bufsize;
	return !session->is_full;
}

/* Where a record goes, or NULL if nowhere. */
static struct record_queue *destination(struct session *session, const struct record_header *record)
{
	if (!record->is_speculative)
		return admit(session, record) ? &session->records : NULL;

	struct record_queue *queue = speculations_find(&session->speculations, record->speculation);
	if (queue && queue_size(queue) + record->size > session->setting.options->specsize) {
		session->mishaps[MISHAP_SPECULATION_DROPPED]++;
		return NULL;
	}
	return queue;
}

static void emit(struct machine *machine, const void *record, size_t size)
{
	struct session_thread *thread = thread_of(machine);
	struct record_queue *queue = destination(thread->session, record);

	if (queue)
		queue_push(queue, record, size)->thread = thread->number;
}

static void drain_deltas(struct machine *machine)
{
	session_take_deltas(thread_of(machine));
}

static void exit_tracing(struct machine *machine, int status)
{
	struct session *session = thread_of(machine)->session;

	session->has_exited = true;
	session->exit_status = status;
}

static uint32_t begin_speculation(struct machine *machine)
{
	struct session *session = thread_of(machine)->session;
	uint32_t id = speculations_acquire(&session->speculations);

	session->mishaps[MISHAP_NO_SPECULATION] += id == 0;
	return id;
}

static bool speculation_is_active(struct machine *machine, uint64_t id)
{
	return speculations_find(&thread_of(machine)->session->speculations, id);
}

static bool settle_speculation(struct machine *machine, uint64_t id, bool commits)
{
	struct session *session = thread_of(machine)->session;
	const struct record_queue *saved = speculations_find(&session->speculations, id);

	if (!saved)
		return id <= session->speculations.limit;
	for (const struct record_header *record = NULL;
	     commits && (record = queue_next(saved, record));)
		if (admit(session, record))
			queue_push(&session->records, record, record->size);
	speculations_release(&session->speculations, id);
	return true;
}

static const struct machine_operations operations = {
	.emit = emit,
	.drain_deltas = drain_deltas,
	.exit = exit_tracing,
	.speculation = begin_speculation,
	.speculation_is_active = speculation_is_active,
	.settle_speculation = settle_speculation,
};

static struct budget *budget_for(struct session_thread *thread, enum area_id id)
{
	if (id == AREA_THREAD_ELEMENTS)
		return &thread->session->elements_budget;
	return id == AREA_DELTAS ? &thread->deltas_budget : &thread->working_budget;
}

struct session_thread *session_add_thread(struct session *session)
{
	struct session_thread *thread = xmalloc(sizeof *thread);

	*thread = (struct session_thread){
		.session = session,
		.number = ++session->threads_added,
		.position = session->threads.count,
		.machine = { .operations = &operations,
			     .image = &session->image,
			     .state = &thread->state,
			     .areas = { [AREA_CONSTANTS] = &session->constants,
					[AREA_GLOBALS] = &session->globals.area,
					[AREA_GLOBAL_ELEMENTS] = &session->global_elements.area } },
		.working_budget.left = WORKING_LIMIT,
		.deltas_budget.left = DELTAS_LIMIT + STRINGS_PER_KEY * session->image.strsize,
	};
	for (enum area_id id = AREA_FIRST_OF_THREAD_BUFFER; id < AREA_COUNT; id++) {
		struct storage *storage = &thread->areas[id - AREA_FIRST_OF_THREAD_BUFFER];

		storage_init(storage, budget_for(thread, id));
		thread->machine.areas[id] = &storage->area;
	}
	vector_push(&session->threads, thread);
	return thread;
}

void session_remove_thread(struct session *session, struct session_thread *thread)
{
	struct session_thread *last = vector_pop(&session->threads);

	last->position = thread->position;
	session->threads.items[thread->position] = last;

	session_take_deltas(thread);
	session_take_mishaps(thread);
	player_end_thread(&session->player, thread->number);
	for (size_t i = 0; i < COUNT_OF(thread->areas); i++)
		storage_release(&thread->areas[i]);
	free(thread);
}
