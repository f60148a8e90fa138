/*
 * Decoding a system call takes the tracer's tables, but not a stop. Where no clause needs more of
 * the thread than what the call has passed and got (tracer/probe/deferral.h), the agent runs no
 * clause at all. It logs both ends of each call into the thread's ring, and goes on:
 *
 *	thread   --- open ------ read --- close ------- read ........
 *	ring         E    R      E  R     E  R          E
 *	tracer                                    fires E R E R E R, and holds the last E back
 *
 * The rings of all threads are merged by time, and played before anything else that fires. So the
 * clauses see what they would see at stops, only later.
 *
 * An entry is logged just before its call, which a signal handler may yet put off. So it waits for
 * its return, or until the thread is found in the call. Among threads it cannot wait, since what
 * the call causes must not fire first.
 */
#include "tracer/engine/jump/call_log.h"

#include <string.h>

#include "tracer/engine/engine.h"
#include "tracer/engine/jump/agent/plan.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/logged_call.h"
#include "tracer/probe/probes.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/thread.h"

#define LONGEST_LOOK_NS (UINT64_C(3600) * NS_PER_SECOND) /* the tracer may be suspended in one */

void call_log_deinit(struct call_log *log)
{
	vector_deinit(&log->queue);
	vector_deinit(&log->copies);
}

const struct plan_capture *call_log_publish(struct jump_engine *engine, const struct form *form)
{
	AUTO_VECTOR VECTOR(struct plan_capture) plans = { 0 };

	if (!form)
		return NULL;
	for (const struct choice *choice = form->choices;; choice = choice->next) {
		struct plan_capture plan = { .selector = form->selector };

		plan.mask = choice ? choice->mask : 0;
		plan.value = choice ? choice->value : 0;
		memcpy(plan.rules, (choice ? choice->form : form)->rules, sizeof plan.rules);
		vector_push(&plans, plan);
		if (!choice)
			return code_arena_share(&engine->arenas, plans.items,
						plans.count * sizeof plan);
	}
}

/* --- Taking --- */

static bool has_untaken(const struct thread_buffer *buffer)
{
	return buffer->engine->probes->defers_calls && buffer->engine->probes->session &&
	       READ_ONCE(buffer->shared->records_given) != buffer->records_taken;
}

/* NULL if the bytes make no sense. */
static const struct logged_call *call_at(const struct thread_buffer *buffer, const uint8_t *bytes,
					 size_t size, uint64_t end_ns)
{
	const struct logged_call *call = (const struct logged_call *)bytes;
	bool is_whole = size >= sizeof *call && call->size >= sizeof *call && call->size <= size &&
			call->size % sizeof(uint64_t) == 0;

	return is_whole && call->request.number >= 0 && call->request.number < SYSCALL_SET_SIZE &&
			       syscall_probes_fire_inside(buffer->engine->space,
							  call->request.number) &&
			       call->timestamp <= end_ns + LONGEST_LOOK_NS
		       ? call
		       : NULL;
}

/*
 * What happened after `end_ns` has to wait, since a ring that was looked at earlier may have
 * its cause by now. False if there is any such call.
 */
static bool take_ring(struct call_log *log, struct thread_buffer *buffer, uint64_t end_ns,
		      bool is_in_call)
{
	size_t size, taken = 0, kept = log->queue.count;
	uint8_t *bytes = collect_copy_ring(buffer, &size);
	bool has_all = true;

	if (!bytes)
		return true;
	vector_push(&log->copies, bytes);
	for (size_t done = 0; done < size && has_all;) {
		const struct logged_call *call = call_at(buffer, bytes + done, size - done, end_ns);

		if (!call) {
			collect_report_damage(buffer);
			taken = size;
			break;
		}
		vector_push(&log->queue, { buffer->thread, call, log->queue.count });
		done += call->size;
		has_all = call->timestamp <= end_ns;
		if (has_all && (call->is_return || is_in_call)) {
			kept = log->queue.count;
			taken = done;
		}
	}
	log->queue.count = kept;
	collect_free_ring(buffer, taken);
	return has_all;
}

/* The registers of a thread can be had as soon as it has stopped, even before we hear of that. */
static bool may_have_caused_anything(struct thread_buffer *buffer)
{
	struct thread *thread = buffer->thread;
	uint64_t end_pc = READ_ONCE(buffer->shared->call.end_pc);

	return thread->tasks->threads.count > 1 && has_untaken(buffer) &&
	       (!thread_registers(thread) || thread_position(thread).pc == end_pc);
}

static void take_space(struct call_log *log, struct jump_engine *engine, uint64_t end_ns)
{
	uint32_t count =
		__atomic_load_n(&engine->buffers.space_page->record_count, __ATOMIC_SEQ_CST);
	bool has_all = true;

	if (count == engine->buffers.records_collected)
		return;
	VECTOR_EACH(buffer, &engine->buffers)
		if ((*buffer)->thread)
			has_all &=
				take_ring(log, *buffer, end_ns, may_have_caused_anything(*buffer));
	if (has_all)
		engine->buffers.records_collected = count;
}

void call_log_take(struct engines *engines)
{
	uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC);

	VECTOR_EACH(process, &engines->probes->tasks->processes) {
		struct jump_engine *engine =
			(*process)->vm ? jump_engine_of(process_space(*process)) : NULL;

		if (engine && engine->buffers.space_page)
			take_space(&engines->call_log, engine, end_ns);
	}
}

/* --- Playing --- */

static int compare_entries(const void *a, const void *b)
{
	const struct log_entry *first = a, *second = b;

	return COMPARE(first->call->timestamp, second->call->timestamp)
		       ?: COMPARE(first->position, second->position);
}

static void announce(const struct log_entry *entry)
{
	const struct logged_call *call = entry->call;

	probe_thread(entry->thread)->call.logged = call;
	tasks_announce((struct occurrence){
		call->is_return ? OCCURRENCE_SYSCALL_EXIT : OCCURRENCE_SYSCALL_ENTRY, entry->thread,
		.syscall = &call->request, .result = call->result });
	probe_thread(entry->thread)->call.logged = NULL;
}

void call_log_play(struct engines *engines)
{
	struct call_log *log = &engines->call_log;

	if (!engines->probes->defers_calls || engines->liveness.count == 0 || log->is_playing ||
	    !engines->probes->session)
		return;
	call_log_take(engines);
	vector_sort(&log->queue, compare_entries);
	log->is_playing = true;
	VECTOR_EACH(entry, &log->queue)
		announce(entry);
	log->is_playing = false;
	VECTOR_EACH(copy, &log->copies)
		free(*copy);
	log->queue.count = log->copies.count = 0;
}

/* --- The entry that is held back --- */

void call_log_confirm_entry(struct thread_buffer *buffer)
{
	struct engines *engines = buffer->engine->engines;

	if (has_untaken(buffer))
		take_ring(&engines->call_log, buffer, clock_now_ns(CLOCK_MONOTONIC), true);
	call_log_play(engines);
}

void call_log_play_before(const struct occurrence *occurrence)
{
	struct thread *thread = occurrence->thread;

	if (occurrence->kind == OCCURRENCE_THREAD_EXIT && engine_thread(thread)->buffer)
		call_log_confirm_entry(engine_thread(thread)->buffer);
	else if (thread && thread->process)
		call_log_play(engine_space(thread_space(thread))->engines);
}

bool call_log_retract_entry(struct thread_buffer *buffer)
{
	struct engines *engines = buffer->engine->engines;

	if (has_untaken(buffer))
		take_ring(&engines->call_log, buffer, clock_now_ns(CLOCK_MONOTONIC), false);

	bool is_held = has_untaken(buffer);
	if (is_held)
		collect_free_ring(buffer,
				  READ_ONCE(buffer->shared->records_given) - buffer->records_taken);
	call_log_play(engines);
	return is_held;
}

/* Only what was logged before the look counts, since the thread may wake just after it. */
void engine_catch_up(struct thread *thread)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;

	if (!buffer || !has_untaken(buffer))
		return;

	uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC);
	uint64_t given = READ_ONCE(buffer->shared->records_given);
	uint64_t state = task_stat(thread->tid, STAT_STATE);

	if ((state == 'S' || state == 'D') && READ_ONCE(buffer->shared->records_given) == given)
		take_ring(&buffer->engine->engines->call_log, buffer, end_ns, true);
	call_log_play(buffer->engine->engines);
}
