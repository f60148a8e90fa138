/* The tracer as the host of a thread's machine: its buffer, and the operations that it calls. */
#include <string.h>

#include "dlang/compile/printable.h"
#include "dlang/options.h"
#include "dlang/output/print.h"
#include "dlang/runtime/memory.h"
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

void session_queue_record(struct session_thread *thread, const struct record_header *record)
{
	if (!admit(thread->session, record))
		return;

	struct record_header *queued = queue_push(&thread->session->records, record, record->size);
	if (!record->is_speculative)
		queued->thread = thread->number;
}

static void emit(struct machine *machine, void *bytes, size_t size)
{
	struct session *session = thread_of(machine)->session;
	const struct record_header *record = bytes;
	AUTO_FREE struct record_header *copy = NULL;

	if (record != (void *)machine->areas[AREA_RECORD]->bytes) {
		record = copy = memcpy(xmalloc(size), bytes, size);
		if (copy->size != size || !session_trusts_record(session, copy)) {
			session->mishaps[MISHAP_SPECULATION_DROPPED]++;
			return;
		}
	}
	session_queue_record(thread_of(machine), record);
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

static size_t read_for_rendering(void *machine, uint64_t address, void *bytes, size_t size)
{
	struct firing *firing = ((struct machine *)machine)->firing;

	return firing->operations->read(firing, address, bytes, size);
}

static const struct printable *describe_for_rendering(void *machine, const struct native_type *type)
{
	return printable_of_native(thread_of(machine)->session->setting.program, type);
}

static const char *render(struct machine *machine, const struct field *field, uint64_t address,
			  size_t *length)
{
	struct session *session = thread_of(machine)->session;
	struct live_target target = { read_for_rendering, describe_for_rendering, machine,
				      .has_failed = false };
	struct output output = { .options = session->setting.options, .text = &session->rendering };
	AUTO_FREE char *bytes = xmalloc(field->size + 1);

	buffer_truncate(output.text, 0);
	if (memory_read(machine, address, bytes, field->size))
		print_render(&output, field, bytes, &target);
	if (target.has_failed)
		machine_fault(machine, FAULT_BAD_ADDRESS, target.bad_address);
	*length = output.text->length;
	return buffer_text(output.text);
}

static const struct machine_operations operations = {
	.render = render,
	.emit = emit,
	.drain_deltas = drain_deltas,
	.exit = exit_tracing,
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
					[AREA_GLOBALS] = session->globals,
					[AREA_GLOBAL_ELEMENTS] = session->global_elements } },
		.working_budget.left = WORKING_LIMIT,
		.deltas_budget.left = DELTAS_LIMIT + STRINGS_PER_KEY * session->image.strsize,
	};
	for (enum area_id id = AREA_FIRST_OF_THREAD_BUFFER; id < AREA_COUNT; id++) {
		struct storage *storage = &thread->areas[id - AREA_FIRST_OF_THREAD_BUFFER];

		storage_init(storage, budget_for(thread, id));
		thread->machine.areas[id] = &storage->area;
	}
	thread->state.thread_number = thread->number;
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
