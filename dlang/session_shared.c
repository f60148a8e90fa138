/*
 * Only variables are shared between the agent and the tracer. A thread's records and deltas go
 * into its thread buffer when the agent runs a clause, and into the session when the tracer does.
 */
#include "dlang/session_shared.h"

#include <string.h>

#include "base/sink.h"
#include "dlang/catalog.h"
#include "dlang/runtime/bytes.h"
#include "dlang/session_state.h"
#include "dlang/store/value.h"

static struct storage *own_storage(struct session_thread *thread, enum area_id id)
{
	return &thread->areas[id - AREA_FIRST_OF_THREAD_BUFFER];
}

bool session_share_variables(struct session_thread *thread, struct thread_buffer_state *state,
			     struct area *areas)
{
	for (enum area_id id = 0; id < AREA_COUNT; id++)
		if (area_is_shared(id) && own_storage(thread, id)->area.size > areas[id].size)
			return false;

	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		if (!area_is_shared(id))
			continue;

		struct storage *own = own_storage(thread, id);
		if (own->area.size > 0)
			memcpy(areas[id].bytes, own->area.bytes, own->area.size);
		storage_release(own);
		thread->machine.areas[id] = &areas[id];
	}
	*state = thread->state;
	thread->machine.state = state;
	return true;
}

static size_t used_size(const struct session *session, enum area_id id, const struct area *area)
{
	const uint32_t *sizes = session->catalog->scope_sizes;

	if (id == AREA_THREAD_ELEMENTS)
		return table_used_size(area);
	return LESSER(area->size, sizes[id == AREA_THREAD_LOCALS ? SCOPE_THREAD : SCOPE_CLAUSE]);
}

void session_unshare_variables(struct session_thread *thread)
{
	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		if (!area_is_shared(id))
			continue;

		const struct area *shared = thread->machine.areas[id];
		struct area *own = &own_storage(thread, id)->area;
		size_t size = used_size(thread->session, id, shared);

		if (size > 0 && area_reserve(own, 0, size))
			memcpy(own->bytes, shared->bytes, size);
		else if (size > 0)
			thread->session->mishaps[MISHAP_VARIABLE_DROPPED]++;
		thread->machine.areas[id] = own;
	}
	thread->state = *thread->machine.state;
	thread->machine.state = &thread->state;
}

size_t session_room_for_global_elements(const struct session *session)
{
	return session->own_global_elements.area.size + session->elements_budget.left;
}

static void move_storage(struct storage *own, struct area *shared)
{
	if (own->area.size > 0)
		memcpy(shared->bytes, own->area.bytes, own->area.size);
	storage_release(own);
}

void session_share_globals(struct session *session, struct area *globals, struct area *elements)
{
	move_storage(&session->own_globals, globals);
	move_storage(&session->own_global_elements, elements);
	session->globals = globals;
	session->global_elements = elements;
	VECTOR_EACH(thread, &session->threads) {
		(*thread)->machine.areas[AREA_GLOBALS] = globals;
		(*thread)->machine.areas[AREA_GLOBAL_ELEMENTS] = elements;
	}
}

bool session_shows_records_at_once(const struct session *session)
{
	return session->setting.output->is_terminal;
}

static bool skip_action(const struct catalog *catalog, struct unpacker *unpacker,
			enum action_reach furthest)
{
	uint64_t index;
	struct value unused;

	if (!unpack_word(unpacker, &index) || index >= catalog->actions.count)
		return false;

	const struct action *action = &catalog->actions.items[index];
	for (uint32_t i = 0; i < action->values.count; i++)
		if (!unpack_values(unpacker, &catalog->fields.items[action->values.first + i], 1,
				   &unused))
			return false;
	return action_reach(action) <= furthest;
}

/* A forged system() or freopen() would act with the tracer's rights. Neither can be speculative. */
bool session_trusts_record(const struct session *session, const struct record_header *record)
{
	struct unpacker unpacker = { (const uint8_t *)(record + 1),
				     (const uint8_t *)record + record->size };
	bool was_speculative = record->is_speculative && session->catalog->speculates;

	if (!was_speculative && (record->is_speculative || record->probe_id <= PROBE_ERROR))
		return false;
	while (unpacker.next < unpacker.end)
		if (!skip_action(session->catalog, &unpacker,
				 was_speculative ? REACH_SESSION : REACH_OUTPUT))
			return false;
	return record->size % WORD == 0;
}

bool session_take_record(struct session_thread *thread, const struct record_header *record)
{
	if (!session_trusts_record(thread->session, record))
		return false;
	session_queue_record(thread, record);
	return true;
}

void session_take_table(struct session *session, struct area *deltas)
{
	session->mishaps[MISHAP_AGGREGATION_DROPPED] += totals_take_in(&session->totals, deltas);
}

void session_take_delta(struct session *session, const struct table_cursor *entry)
{
	session->mishaps[MISHAP_AGGREGATION_DROPPED] += totals_take_delta(&session->totals, entry);
}

void session_settle_with(struct session *session, void (*settle)(void *context), void *context)
{
	session->elsewhere = (struct totals_settler){ settle, context };
}
