/*
 * Stacks and symbol IDs, from the stack table. Whatever that does not settle is a miss, and the
 * tracer then does the whole operation as it would at a trap, so the results cannot differ.
 */
#include "tracer/engine/jump/agent/walk.h"

enum { MOST_KEPT_FRAMES = 512 }; /* ustackid() of more is left to the tracer */

static struct shared_thread_buffer *thread_buffer_of(struct firing *firing)
{
	return CONTAINER_OF(firing, struct shared_thread_buffer, firing);
}

/* Without a tracer the answer is 0, which nobody will see. */
static NOT_INLINED uint64_t ask(struct shared_thread_buffer *buffer, struct stack_question question)
{
	buffer->question = question;
	buffer->question.pc = buffer->pc;
	agent_ask_in_clause(buffer, REQUEST_ANSWER);
	return READ_ONCE(buffer->question.answer);
}

/* --- Kept stacks --- */

/* NULL if the row is being overwritten. */
static const uint64_t *frames_of(const struct table_search *search, const struct stack_row *row,
				 size_t count)
{
	uint64_t first = READ_ONCE(row->first_word);

	return first + count <= STACK_TABLE_WORDS ? &search->table->words[first] : NULL;
}

static uint64_t recall(const struct shared_thread_buffer *buffer, uint64_t id, uint64_t *symbol_ids,
		       size_t limit)
{
	const struct table_search search = search_begin(buffer);
	const struct stack_row *row = search_find(&search, TOPIC_KEPT_ID, id);
	size_t known = row ? READ_ONCE(row->frame_count) : 0, count = LESSER(known, limit);
	const uint64_t *frames = row ? frames_of(&search, row, count) : NULL;

	if (!frames)
		return id ? MISS : 0;
	for (size_t i = 0; i < count; i++)
		symbol_ids[i] = frames[i];
	return search_is_sound(&search) ? count : MISS;
}

static uint64_t kept_id(const struct shared_thread_buffer *buffer, const uint64_t *symbol_ids,
			size_t count)
{
	const struct table_search search = search_begin(buffer);
	const struct stack_row *row =
		search_find(&search, TOPIC_KEPT_HASH, stack_hash(symbol_ids, count));
	const uint64_t *frames = row ? frames_of(&search, row, count) : NULL;

	if (!frames)
		return MISS;

	uint64_t id = row->id, difference = row->frame_count ^ count;
	for (size_t i = 0; i < count; i++)
		difference |= frames[i] ^ symbol_ids[i];
	return difference == 0 && search_is_sound(&search) ? id : MISS;
}

/* IDs are given out in order. */
static void note_kept(struct firing *firing, uint64_t id)
{
	firing->kept_stacks = GREATER(firing->kept_stacks, id);
}

static NOT_INLINED uint64_t walk_to_id(struct shared_thread_buffer *buffer, uint64_t kind,
				       size_t limit, struct trail *trail)
{
	uint64_t symbol_ids[MOST_KEPT_FRAMES + 1];
	struct walked walked = walk_stack(buffer, kind, symbol_ids, limit, trail);
	uint64_t id =
		walked.count <= MOST_KEPT_FRAMES ? kept_id(buffer, symbol_ids, walked.count) : MISS;

	if (id != MISS && walked.has_left_trail)
		trail->stack_id = id;
	return id;
}

static uint64_t keep(struct shared_thread_buffer *buffer, enum fact fact, size_t limit)
{
	uint64_t kind = fact == FACT_USTACK_ID ? STACK_NATIVE : STACK_MIXED;
	struct trail *trail = walk_choose_trail(buffer);
	uint64_t id = trail->stack_id;
	size_t most = LESSER(limit, MOST_KEPT_FRAMES + 1);

	if (limit == 0)
		return 0;
	if (!id || !walk_repeats(buffer, kind, most, trail))
		id = walk_to_id(buffer, kind, most, trail);
	if (id == MISS)
		id = ask(buffer, (struct stack_question){ .operation = ASK_FACT,
							  .arguments = { fact, limit } });
	note_kept(&buffer->firing, id);
	return id;
}

/* --- What clauses ask for --- */

/* No language runtime is loaded, so only generated code could give scriptstack() a frame. */
static uint64_t take(struct shared_thread_buffer *buffer, uint64_t id, uint64_t *symbol_ids,
		     size_t limit)
{
	if (id > STACK_SCRIPT)
		return walk_stack(buffer, id, symbol_ids, limit, NULL).count;
	if (id < STACK_SCRIPT)
		return recall(buffer, id, symbol_ids, limit);
	return walk_stack(buffer, id, NULL, DEEPEST_STACK, NULL).count == MISS ? MISS : 0;
}

size_t agent_stack(struct firing *firing, uint64_t id, uint64_t *symbol_ids, size_t limit)
{
	struct shared_thread_buffer *buffer = thread_buffer_of(firing);
	uint64_t count = take(buffer, id, symbol_ids, limit);

	if (count == MISS)
		count = ask(buffer, (struct stack_question){ .operation = ASK_STACK,
							     .arguments = { id, limit },
							     .symbol_ids = symbol_ids });
	if (id < STACK_SCRIPT && count > 0)
		note_kept(firing, id);
	return LESSER(count, limit);
}

uint64_t agent_symbol_id(struct firing *firing, uint64_t address, enum symbol_precision precision)
{
	struct shared_thread_buffer *buffer = thread_buffer_of(firing);
	const struct table_search search = search_begin(buffer);
	const struct stack_row *row = search_find(&search, TOPIC_SYMBOL + precision, address);
	uint64_t id = row ? row->id : 0;

	if (!row && (row = search_find(&search, TOPIC_BARE_PAGE, address / SMALLEST_PAGE)))
		id = row->id + address % SMALLEST_PAGE;
	if (row && search_is_sound(&search))
		return id;
	return ask(buffer, (struct stack_question){ .operation = ASK_SYMBOL_ID,
						    .arguments = { address, precision } });
}

uint64_t fact_ucaller(struct shared_thread_buffer *buffer, UNUSED uint64_t subject)
{
	struct walked walked = walk_stack(buffer, STACK_NATIVE, NULL, 2, NULL);

	if (walked.count != MISS)
		return walked.count == 2 ? walked.last_pc : 0;
	return ask(buffer,
		   (struct stack_question){ .operation = ASK_FACT, .arguments = { FACT_UCALLER } });
}

uint64_t fact_ustackdepth(struct shared_thread_buffer *buffer, UNUSED uint64_t subject)
{
	uint64_t count = walk_stack(buffer, STACK_NATIVE, NULL, DEEPEST_STACK, NULL).count;

	if (count != MISS)
		return count;
	return ask(buffer, (struct stack_question){ .operation = ASK_FACT,
						    .arguments = { FACT_USTACKDEPTH } });
}

uint64_t fact_ustack_id(struct shared_thread_buffer *buffer, uint64_t subject)
{
	return keep(buffer, FACT_USTACK_ID, subject);
}

uint64_t fact_jstack_id(struct shared_thread_buffer *buffer, uint64_t subject)
{
	return keep(buffer, FACT_JSTACK_ID, subject);
}
