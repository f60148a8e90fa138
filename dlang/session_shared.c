/*
 * Only variables are lent. A thread's records and deltas go into storage of its own when it runs a
 * clause itself, and into the session's when the tracer runs one for it.
 */
#include "dlang/session_shared.h"

#include <string.h>

#include "base/sink.h"
#include "dlang/catalog.h"
#include "dlang/session_state.h"
#include "dlang/store/value.h"

static struct storage *own_storage(struct session_thread *thread, enum area_id id)
{
	return &thread->areas[id - AREA_FIRST_OF_THREAD_BUFFER];
}

bool session_lend(struct session_thread *thread, struct thread_buffer_state *state,
		  struct area *areas)
{
	for (enum area_id id = 0; id < AREA_COUNT; id++)
		if (area_is_lent(id) && own_storage(thread, id)->area.size > areas[id].size)
			return false;

	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		if (!area_is_lent(id))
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

void session_reclaim(struct session_thread *thread)
{
	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		if (!area_is_lent(id))
			continue;

		const struct area *lent = thread->machine.areas[id];
		struct area *own = &own_storage(thread, id)->area;
		size_t size = used_size(thread->session, id, lent);

		if (size > 0 && area_reserve(own, 0, size))
			memcpy(own->bytes, lent->bytes, size);
		else if (size > 0)
			thread->session->mishaps[MISHAP_VARIABLE_DROPPED]++;
		thread->machine.areas[id] = own;
	}
	thread->state = *thread->machine.state;
	thread->machine.state = &thread->state;
}

const struct area *session_globals(const struct session *session)
{
	return &session->globals.area;
}

bool session_shows_records_at_once(const struct session *session)
{
	return session->setting.output->is_terminal;
}

bool action_only_shows(const struct action *action)
{
	return action->kind == ACTION_DEFAULT || action->kind == ACTION_TRACE ||
	       action->kind == ACTION_TRACEMEM || action->kind == ACTION_PRINT ||
	       action->kind == ACTION_PRINTF;
}

static bool skip_action(const struct catalog *catalog, struct unpacker *unpacker)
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
	return action_only_shows(action);
}

/* A forged system() or freopen() would act with the tracer's rights. */
bool session_take_record(struct session_thread *thread, const struct record_header *record)
{
	struct unpacker unpacker = { (const uint8_t *)(record + 1),
				     (const uint8_t *)record + record->size };

	if (record->is_speculative || record->probe_id <= PROBE_ERROR)
		return false;
	while (unpacker.next < unpacker.end)
		if (!skip_action(thread->session->catalog, &unpacker))
			return false;
	thread->machine.operations->emit(&thread->machine, record, record->size);
	return true;
}

void session_take_table(struct session *session, struct area *deltas)
{
	session->mishaps[MISHAP_AGGREGATION_DROPPED] += totals_take_in(&session->totals, deltas);
}

void session_settle_with(struct session *session, void (*settle)(void *context), void *context)
{
	session->elsewhere = (struct totals_settler){ settle, context };
}
