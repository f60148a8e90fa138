/*
 * While a thread waits in the agent, its own stack stands still. The tracer gives it the registers
 * that it had at the site, for as long as it takes to do what it would do at a trap. It then walks
 * the stack once more, and adds a row for each frame.
 *
 * The question comes from the target, and none may have the tracer do more than read.
 */
#include "tracer/engine/jump/stack_misses.h"

#include "dlang/options.h"
#include "tracer/engine/jump/bail_out.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/probe/unwind.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"

enum { HITS_WORTH_A_MISS = 3, MOST_VAIN_MISSES = 64 };

static struct stack_rows *rows_of(const struct hit *hit)
{
	return &jump_engine_of(thread_space(hit->thread))->buffers.stack_rows;
}

/* --- Adding rows --- */

/* IDs decide the order of rows with equal values, so none is made that a trap would not make. */
static void add_frame(struct stack_rows *rows, struct unwinder *walk, bool needs_id)
{
	const struct cfi_frame *frame = &walk->frame;
	enum stack_topic outer = frame->interrupted ? TOPIC_INTERRUPTED : TOPIC_RETURN;
	enum stack_topic topic = walk->depth == 0 ? TOPIC_INNERMOST : outer;
	const struct stack_row *known = stack_rows_find(rows, topic, frame->pc);

	if (known && (known->id || !needs_id))
		return;

	struct stack_row row = {
		.id = needs_id ? symbol_ids_of_frame(walk->thread, frame->pc, !frame->interrupted)
			       : 0,
		.rule = unwinder_flatten(walk),
	};
	stack_rows_add(rows, topic, frame->pc, row);
	rows->has_bare |= row.rule.is_generated;
}

static void add_frames(struct hit *hit, size_t limit, bool needs_ids)
{
	struct unwinder walk;

	walk.step_generated_code = NULL;
	if (!unwinder_start(&walk, hit->thread))
		return;
	do
		add_frame(rows_of(hit), &walk, needs_ids);
	while (walk.depth + 1 < limit && unwinder_step(&walk));
}

static void add_kept_stack(struct hit *hit, uint64_t id)
{
	size_t limit = hit->probes->options->maxframes;
	AUTO_FREE uint64_t *symbol_ids = xreallocarray(NULL, limit + 1, sizeof *symbol_ids);
	size_t count = stacks_recall(&hit->probes->stacks, id, symbol_ids, limit);

	stack_rows_add_kept(rows_of(hit), id, symbol_ids, count);
}

/* --- Answering --- */

/* The tracer's address of `count` words that the target sees at `theirs`, or NULL. */
static uint64_t *room_in(const struct thread_buffer *buffer, const uint64_t *theirs, size_t count)
{
	static const enum area_id areas[] = { AREA_KEY, AREA_RECORD };

	for (size_t i = 0; i < COUNT_OF(areas); i++) {
		const struct area *area = &buffer->areas[areas[i]];
		uint64_t offset =
			(uintptr_t)theirs - buffer->address - (area->bytes - buffer->bytes);
		uint64_t *room = area_at(area, offset, count * sizeof *theirs);

		if (room && offset % sizeof *theirs == 0)
			return room;
	}
	return NULL;
}

/*
 * A runtime may have been loaded since the firing began. The thread has none of its frames, and its
 * reader needs a thread that is stopped.
 */
static bool has_new_runtime(const struct hit *hit)
{
	return script_may_have_frames(thread_space(hit->thread));
}

static uint64_t answer_stack(struct hit *hit, uint64_t id, uint64_t *symbol_ids, size_t limit)
{
	if (!symbol_ids || (id == STACK_SCRIPT && has_new_runtime(hit)))
		return 0;
	if (id == STACK_MIXED && has_new_runtime(hit))
		id = STACK_NATIVE;

	size_t count = hit->firing.operations->stack(&hit->firing, id, symbol_ids, limit);
	if (id < STACK_SCRIPT)
		add_kept_stack(hit, id);
	else
		add_frames(hit, id == STACK_SCRIPT ? DEEPEST_STACK : limit, id != STACK_SCRIPT);
	return count;
}

static uint64_t answer_fact(struct hit *hit, uint64_t fact, size_t limit)
{
	bool keeps = fact == FACT_USTACK_ID || fact == FACT_JSTACK_ID;

	if (!keeps && fact != FACT_UCALLER && fact != FACT_USTACKDEPTH)
		return 0;
	if (keeps && has_new_runtime(hit))
		fact = FACT_USTACK_ID;

	uint64_t answer = hit->firing.operations->fact(&hit->firing, fact, limit);
	add_frames(hit, keeps ? limit : fact == FACT_UCALLER ? 2 : DEEPEST_STACK, keeps);
	if (keeps)
		add_kept_stack(hit, answer);
	return answer;
}

static uint64_t answer_symbol_id(struct hit *hit, uint64_t address, uint64_t precision)
{
	if (precision > PRECISION_MODULE)
		return 0;

	uint64_t id = hit->firing.operations->symbol_id(&hit->firing, address, precision);
	const struct space *space = thread_space(hit->thread);
	uint64_t page = align_down(address, SMALLEST_PAGE);
	struct stack_rows *rows = rows_of(hit);

	if (symbol_id_is_address(id) && !space_module_at(space, page) &&
	    !space_module_at(space, page + SMALLEST_PAGE - 1))
		stack_rows_add(rows, TOPIC_BARE_PAGE, address / SMALLEST_PAGE,
			       (struct stack_row){ .id = id - address % SMALLEST_PAGE });
	else
		stack_rows_add(rows, TOPIC_SYMBOL + precision, address,
			       (struct stack_row){ .id = id });
	rows->has_bare |= symbol_id_is_address(id);
	return id;
}

static uint64_t answer(struct thread_buffer *buffer, const struct stack_question *question)
{
	const uint64_t *arguments = question->arguments;
	size_t limit = LESSER(arguments[1], buffer->engine->probes->options->maxframes);
	struct hit hit;

	hit_init(&hit, buffer->engine->probes, buffer->thread);
	switch (question->operation) {
	case ASK_STACK:
		return answer_stack(&hit, arguments[0],
				    room_in(buffer, question->symbol_ids, limit), limit);
	case ASK_FACT:
		return answer_fact(&hit, arguments[0], limit);
	default:
		return answer_symbol_id(&hit, arguments[0], arguments[1]);
	}
}

/* A miss that adds no row will come again, and costs more than a trap. */
static void weigh_miss(struct thread_buffer *buffer, bool is_in_vain, uint64_t site)
{
	struct stack_misses *misses = &buffer->engine->engines->stack_misses;
	uint64_t hits = buffer->shared->tally.hits;

	buffer->engine->engines->stats.stack_misses++;
	if (!is_in_vain)
		return;
	buffer->vain_misses =
		hits - buffer->hits_at_vain_miss < HITS_WORTH_A_MISS ? buffer->vain_misses + 1 : 0;
	buffer->hits_at_vain_miss = hits;
	if (buffer->vain_misses >= MOST_VAIN_MISSES &&
	    buffer->engine->probes->options->engine == ENGINE_AUTO) {
		*misses = (struct stack_misses){ buffer->thread->tid, site };
		buffer->vain_misses = 0;
	}
}

void stack_misses_step(struct engines *engines)
{
	struct stack_misses misses = engines->stack_misses;
	struct thread *thread = map_get(&engines->probes->tasks->threads, misses.tid);
	struct thread_buffer *buffer = thread ? engine_thread(thread)->buffer : NULL;
	struct patch *patch = buffer ? patch_covering(buffer->engine, misses.costly_site) : NULL;

	engines->stack_misses.tid = 0;
	if (patch)
		bail_out_retire(buffer->engine, patch,
				"only the tracer can unwind most of its stacks");
}

void stack_misses_answer(struct thread_buffer *buffer)
{
	struct thread *thread = buffer->thread;
	const struct registers present = thread->registers;
	const struct register_cache cache = thread->register_cache;
	const struct saved_stack saved_stack = thread->saved_stack;
	uint64_t additions = buffer->engine->buffers.stack_rows.additions;
	struct stack_question question;

	__builtin_memcpy(&question, &buffer->shared->question, sizeof question);
	jump_restore_registers(&thread->registers, &buffer->shared->anchor.saved);
	registers_set_pc(&thread->registers, question.pc);
	thread->register_cache.state = REGISTERS_READ;
	thread->saved_stack = (struct saved_stack){ 0 };

	buffer->shared->question.answer = answer(buffer, &question);
	weigh_miss(buffer, buffer->engine->buffers.stack_rows.additions == additions, question.pc);

	thread->registers = present;
	thread->register_cache = cache;
	thread->saved_stack = saved_stack;
}

/* --- Modules --- */

/* The plans of these sites were made for stacks that the agent could take. */
static void reconsider_jumps(struct jump_engine *engine)
{
	MAP_EACH(entry, &engine->space->sites) {
		struct site *site = entry->value;

		if (site->jumps && site->has_probes)
			engine_note_site(engine->space, site);
	}
}

void stack_misses_note_modules(struct jump_engine *engine)
{
	if (engine->buffers.stack_rows.has_bare)
		stack_rows_clear(&engine->buffers.stack_rows);
	if (!engine->has_script_frames && script_may_have_frames(engine->space)) {
		engine->has_script_frames = true;
		reconsider_jumps(engine);
	}
}
