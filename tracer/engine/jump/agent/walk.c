/*
 * A walk follows tracer/probe/unwind.c step for step, but with flat rules.
 *
 * Each step waits for the one before: the return address picks a rule, which tells where the next
 * one is. Yet a walk depends on nothing but the registers, the table and the words that it reads.
 * So it can leave a trail of those, and a later one need only see that they are all the same.
 */
#include "tracer/engine/jump/agent/walk.h"

enum { LARGEST_TRUSTED_FRAME = 2 * SMALLEST_PAGE };

#define LIKELY(condition) __builtin_expect(condition, true)

/* --- Reading the stack --- */

/*
 * A stack may be corrupt, so each page is first read in a way that survives a fault. Its other
 * words then take a plain load. Where a fault would harm the program, they come from a copy.
 */
struct stack_view {
	uint64_t start, size; /* of the addresses at which a word can be read */
	uintptr_t shift;      /* from such an address to its bytes */
};

static NOT_INLINED struct stack_view copy_view(uint64_t address, uint8_t copy[SMALLEST_PAGE])
{
	size_t size = GREATER(SMALLEST_PAGE - address % SMALLEST_PAGE, WORD);
	bool is_read = agent_read_by_kernel(address, copy, size) == size;

	return (struct stack_view){ address, is_read ? size - WORD + 1 : 0,
				    (uintptr_t)copy - address };
}

static NOT_INLINED struct stack_view open_view(struct shared_thread_buffer *buffer,
					       uint64_t address, uint8_t copy[SMALLEST_PAGE])
{
	uint64_t page = align_down(address, SMALLEST_PAGE), left = page + SMALLEST_PAGE - address;

	if (left < WORD || !READ_ONCE(buffer->may_load) || !agent_has_tracer(buffer))
		return copy_view(address, copy);
	return (struct stack_view){ page,
				    jump_load(copy, address, WORD) ? SMALLEST_PAGE - WORD + 1 : 0,
				    0 };
}

/* --- Walking --- */

struct walk {
	struct shared_thread_buffer *buffer;
	struct stack_view view;
	uint8_t *copy;
	struct trail *trail; /* NULL if it leaves none, or no longer does */

	enum stack_topic topic;
	uint64_t pc, sp;
	uint64_t fp;      /* or where it is saved, */
	bool fp_is_saved; /* since few frames need it */
};

static void extend_trail(struct walk *walk, uint64_t address, uint64_t word)
{
	struct trail *trail = walk->trail;
	uint64_t offset = address - trail->start.sp, length = trail->length;

	if (length >= LONGEST_TRAIL || offset > UINT32_MAX) {
		walk->trail = NULL;
		return;
	}
	trail->offsets[length] = offset;
	trail->words[length] = word;
	trail->length = length + 1;
}

static bool read_word(struct walk *walk, uint64_t address, uint64_t *word)
{
	if (!LIKELY(address - walk->view.start < walk->view.size)) {
		walk->view = open_view(walk->buffer, address, walk->copy);
		if (walk->view.size == 0)
			return false;
	}
	*word = word_load((const void *)(address + walk->view.shift));
	if (walk->trail)
		extend_trail(walk, address, *word);
	return true;
}

/* A frame pointer may point anywhere, and beyond the stack even a load can have effects. */
static bool read_guessed_word(struct walk *walk, uint64_t address, uint64_t *word)
{
	if (address - walk->sp >= LARGEST_TRUSTED_FRAME &&
	    address - walk->view.start >= walk->view.size) {
		walk->trail = NULL;
		walk->view = copy_view(address, walk->copy);
		if (walk->view.size == 0)
			return false;
	}
	return read_word(walk, address, word);
}

static bool need_fp(struct walk *walk)
{
	if (walk->trail)
		walk->trail->needs_fp = true;
	if (!walk->fp_is_saved)
		return true;
	walk->fp_is_saved = false;
	return read_word(walk, walk->fp, &walk->fp);
}

/* These three give false for a miss. A pc of 0 ends the stack. */
static bool step_plainly(struct walk *walk, const struct flat_rule *rule)
{
	bool saves_fp = rule->fp_base != FLAT_NOTHING;

	walk->topic = TOPIC_RETURN;
	walk->sp += rule->cfa_offset;
	walk->fp = saves_fp ? walk->sp + rule->fp_offset : walk->fp;
	walk->fp_is_saved |= saves_fp;
	return read_word(walk, walk->sp + rule->pc_offset, &walk->pc);
}

static uint64_t base_of(const struct walk *walk, enum flat_base base, uint64_t cfa)
{
	return base == FLAT_CFA ? cfa : base == FLAT_SP ? walk->sp : walk->fp;
}

static bool step_generally(struct walk *walk, const struct flat_rule *rule)
{
	if (!need_fp(walk))
		return false;

	uint64_t cfa = base_of(walk, rule->cfa_base, 0) + rule->cfa_offset;
	if ((rule->loads_cfa && !read_guessed_word(walk, cfa, &cfa)) ||
	    !read_guessed_word(walk, base_of(walk, rule->pc_base, cfa) + rule->pc_offset,
			       &walk->pc))
		return false;

	uint64_t fp_place = base_of(walk, rule->fp_base, cfa) + rule->fp_offset;
	if (rule->fp_base != FLAT_NOTHING && (!rule->needs_linked_fp || walk->fp == fp_place)) {
		walk->fp = fp_place;
		walk->fp_is_saved = true;
	}
	walk->topic = rule->is_signal_frame ? TOPIC_INTERRUPTED : TOPIC_RETURN;
	walk->sp = cfa;
	return !rule->needs_linked_fp || need_fp(walk);
}

static bool step_by_frame_pointer(struct walk *walk)
{
	if (!need_fp(walk))
		return false;

	uint64_t record = walk->fp;
	if (record < walk->sp || record % WORD != 0) {
		walk->pc = 0;
		return true;
	}
	if (!read_guessed_word(walk, record, &walk->fp) ||
	    !read_guessed_word(walk, record + WORD, &walk->pc))
		return false;
	walk->topic = TOPIC_RETURN;
	walk->sp = record + WORD + WORD;
	return true;
}

static bool step(struct walk *walk, const struct flat_rule *rule)
{
	if (LIKELY(rule->kind == FLAT_PLAIN))
		return step_plainly(walk, rule);
	if (rule->kind == FLAT_GENERAL)
		return step_generally(walk, rule);
	if (rule->kind == FLAT_FRAME_POINTER)
		return step_by_frame_pointer(walk);
	walk->pc = 0;
	return rule->kind == FLAT_OUTERMOST;
}

static struct walk_start start_of(const struct shared_thread_buffer *buffer, uint64_t kind,
				  size_t limit)
{
	const uint64_t *registers = buffer->anchor.saved.words;

	return (struct walk_start){ .kind = kind,
				    .limit = limit,
				    .pc = buffer->pc,
				    .sp = registers[buffer->program->stack_pointer.base],
				    .fp = registers[buffer->program->frame_pointer.base] };
}

NOT_INLINED FLATTENED struct walked walk_stack(struct shared_thread_buffer *buffer, uint64_t kind,
					       uint64_t *symbol_ids, size_t limit,
					       struct trail *trail)
{
	const struct table_search search = search_begin(buffer);
	const struct walk_start start = start_of(buffer, kind, limit);
	uint8_t copy[SMALLEST_PAGE];
	struct walk walk = { .buffer = buffer,
			     .copy = copy,
			     .trail = trail,
			     .topic = TOPIC_INNERMOST,
			     .pc = start.pc,
			     .sp = start.sp,
			     .fp = start.fp };
	size_t count = 0;

	if (trail) {
		trail->start = start;
		trail->version = search.version;
		trail->stack_id = 0;
		trail->length = 0;
		trail->needs_fp = false;
	}
	for (;;) {
		const struct stack_row *row = search_find(&search, walk.topic, walk.pc);
		uint64_t pc = walk.pc, sp = walk.sp;

		if (!row || (row->rule.is_generated && kind != STACK_NATIVE))
			return (struct walked){ .count = MISS };
		if (symbol_ids && (symbol_ids[count] = READ_ONCE(row->id)) == 0)
			return (struct walked){ .count = MISS };
		if (++count == limit)
			break;
		if (!step(&walk, &row->rule))
			return (struct walked){ .count = MISS };
		if (walk.pc == 0 || (walk.sp == sp && walk.pc == pc))
			break;
	}
	return (struct walked){ search_is_sound(&search) ? count : MISS, walk.pc,
				walk.trail != NULL };
}

/* --- Trails --- */

struct trail *walk_choose_trail(const struct shared_thread_buffer *buffer)
{
	struct walk_start start = start_of(buffer, 0, 0);

	return &buffer->trails[stack_key_place(start.sp ^ start.pc) % TRAIL_COUNT];
}

/* It stops at the first word that differs, and so reads none that the walk would not. */
NOT_INLINED FLATTENED bool walk_repeats(struct shared_thread_buffer *buffer, uint64_t kind,
					size_t limit, const struct trail *trail)
{
	const struct walk_start now = start_of(buffer, kind, limit), *then = &trail->start;
	uint8_t copy[SMALLEST_PAGE];
	struct walk walk = { .buffer = buffer, .copy = copy };
	uint64_t word;

	if (now.sp != then->sp || now.pc != then->pc || now.kind != then->kind ||
	    now.limit != then->limit || (trail->needs_fp && now.fp != then->fp) ||
	    trail->version != READ_ONCE(buffer->stack_table->version))
		return false;
	for (size_t i = 0, length = LESSER(trail->length, LONGEST_TRAIL); i < length; i++)
		if (!read_word(&walk, now.sp + trail->offsets[i], &word) || word != trail->words[i])
			return false;
	return true;
}
