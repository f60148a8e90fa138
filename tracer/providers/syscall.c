/*
 * The syscall provider. While one of its probes is enabled, threads stop at the entry and the
 * exit of every system call, unless -x seccomp narrows that (tracer/task/filter.h). A third probe,
 * blocked, fires from an alarm while its thread sleeps in the call.
 */
#include "base/buffer.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/table.h"
#include "tracer/probe/deferral.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/syscall_alias.h"
#include "tracer/providers/syscall_blocked.h"
#include "tracer/providers/syscall_forms.h"
#include "tracer/providers/syscall_match.h"
#include "tracer/providers/syscall_names.h"
#include "tracer/providers/syscall_table.h"
#include "tracer/providers/syscall_underway.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

struct syscalls {
	struct syscall_table table;
	struct block_watch watch;
	struct plain_call plain_calls[CALL_NUMBERS];
};

/* --- Firing --- */

static void fire(const struct occurrence *occurrence, const struct probe *probe,
		 const struct successor *successor)
{
	struct hit hit;
	struct classic_call call = { &hit, occurrence->syscall->arguments,
				     occurrence->kind == OCCURRENCE_SYSCALL_EXIT,
				     occurrence->result };

	if (!probe)
		return;
	hit_init(&hit, thread_probes(occurrence->thread), occurrence->thread);
	hit.resumption = probe_thread(occurrence->thread)->call.resumption;
	hit.logged = probe_thread(occurrence->thread)->call.logged;
	hit.override.is_at_syscall = occurrence->kind == OCCURRENCE_SYSCALL_ENTRY;
	if (call.has_returned)
		hit.values[0] = hit.values[1] = syscall_error_of(call.result) ? -1 : call.result;
	else if (!successor)
		memcpy(hit.values, call.arguments, sizeof occurrence->syscall->arguments);
	if (successor)
		successor_present(successor, &call);
	hit_fire(&hit, probe);
	buffer_deinit(&hit.overlay.bytes);
}

/*
 * The alias fires after the call's entry and before its return, so that a call graph of both nests.
 */
static void on_call(const struct syscalls *syscalls, const struct occurrence *occurrence,
		    enum end end)
{
	long number = occurrence->syscall->number;
	struct syscall *call = syscall_table_find(&syscalls->table, number);

	if (end == RETURN)
		thread_hit_state(occurrence->thread)->last_errno =
			syscall_error_of(occurrence->result);
	if (!call) {
		if (number >= 0)
			notice(occurrence->thread->tasks->notices,
			       "system call %ld fires no probes: libseccomp has no name for it",
			       number);
		return;
	}

	const struct alias *alias = alias_choose(call, occurrence, end);
	if (end == ENTRY)
		fire(occurrence, call->probes[end], NULL);
	if (alias)
		fire(occurrence, alias->probes[end], alias->successor);
	if (end != ENTRY)
		fire(occurrence, call->probes[end], NULL);
}

/* --- Calls in progress --- */

/* For a probe that no stop of the call's own brings. */
static void fire_between_stops(const struct syscalls *syscalls, struct thread *thread, enum end end)
{
	struct occurrence occurrence = { OCCURRENCE_STOP, thread,
					 .syscall = &probe_thread(thread)->call.request };

	on_call(syscalls, &occurrence, end);
}

static void on_blocked(struct block_watch *watch, struct thread *thread)
{
	fire_between_stops(CONTAINER_OF(watch, struct syscalls, watch), thread, BLOCKED);
}

static void open_call(struct syscalls *syscalls, struct thread *thread,
		      const struct syscall_request *request)
{
	const struct syscall *call = syscall_table_find(&syscalls->table, request->number);

	calls_enter(thread, call && call->is_decoded ? call->name : NULL, request);
	if (call && call->is_timed)
		block_watch_add(&syscalls->watch, thread);
}

/* For a call whose entry was not seen. Only -x underway makes up for its entry probe. */
static void open_late(struct syscalls *syscalls, struct thread *thread,
		      const struct syscall_request *request)
{
	if (probe_thread(thread)->call.is_open)
		return;
	open_call(syscalls, thread, request);
	if (syscalls->table.probes->options->underway)
		fire_between_stops(syscalls, thread, ENTRY);
}

static void close_call(struct syscalls *syscalls, const struct occurrence *occurrence)
{
	open_late(syscalls, occurrence->thread, occurrence->syscall);
	calls_return(occurrence->thread, occurrence->result);
	on_call(syscalls, occurrence, RETURN);
}

static void catch_up(struct syscalls *syscalls, struct thread *thread)
{
	struct syscall_request request;

	if (thread->process->role != ROLE_COMMAND && underway_stuck_call(thread, &request))
		open_late(syscalls, thread, &request);
	else if (thread->process->role == ROLE_COMMAND && thread->tid == thread->process->pid &&
		 underway_exec(thread, &request))
		close_call(syscalls, &(struct occurrence){ OCCURRENCE_SYSCALL_EXIT, thread,
							   .syscall = &request });
}

/* --- The provider --- */

static void *create(struct probes *probes)
{
	struct syscalls *syscalls = xcalloc(1, sizeof *syscalls);

	syscall_table_init(&syscalls->table, probes);
	syscalls->watch = (struct block_watch){ .tasks = probes->tasks, .on_blocked = on_blocked };
	return syscalls;
}

static void destroy(void *state)
{
	struct syscalls *syscalls = state;

	block_watch_deinit(&syscalls->watch);
	syscall_table_deinit(&syscalls->table);
	free(syscalls);
}

static struct error *match_probes(struct match *match)
{
	const struct syscalls *syscalls = match->state;

	return syscall_match(&syscalls->table, match);
}

static void note_needs(struct syscall *call, struct probe *const probes[ENDS])
{
	for (enum end end = ENTRY; end < ENDS; end++)
		call->is_decoded |= probe_decodes_call(probes[end]);
	call->is_timed |= probes[BLOCKED] != NULL;
}

static bool needs_tracer(const struct syscall *call)
{
	return call->is_decoded || call->is_timed;
}

static bool can_be_deferred(const struct probes *probes, const struct syscall *call)
{
	return deferral_suits_probe(probes, call->probes[ENTRY]) &&
	       deferral_suits_probe(probes, call->probes[RETURN]);
}

static bool is_plain(const struct probes *probes, const struct syscall *call)
{
	VECTOR_EACH(alias, &call->aliases)
		if (alias->probes[ENTRY] || alias->probes[RETURN])
			return false;
	return probes->defers_calls ? can_be_deferred(probes, call) : !needs_tracer(call);
}

/*
 * Whether the call log would spare some call its stops, and can serve all that need none without
 * it.
 */
static bool is_worth_deferring(const struct syscalls *syscalls, const struct probes *probes)
{
	bool helps = probes->options->underway;

	VECTOR_EACH(call, &syscalls->table.calls) {
		if (!needs_tracer(call) && !can_be_deferred(probes, call))
			return false;
		helps |= needs_tracer(call);
	}
	return helps;
}

extern const struct provider syscall_provider;

static void list_plain_calls(struct syscalls *syscalls, struct probes *probes)
{
	struct syscall_set wanted_by_others = { 0 };

	probes->defers_calls = is_worth_deferring(syscalls, probes) && deferral_suits_run(probes);
	providers_list_syscalls(probes, &syscall_provider, &wanted_by_others);
	for (long number = 0; number < CALL_NUMBERS; number++) {
		const struct syscall *call = syscall_table_find(&syscalls->table, number);

		if (call && is_plain(probes, call) && !syscall_set_has(&wanted_by_others, number))
			syscalls->plain_calls[number] = (struct plain_call){
				call->probes[ENTRY], call->probes[RETURN],
				call->is_decoded ? decoder_form(probes->decoder, call->name) : NULL
			};
	}
	probes->plain_calls = syscalls->plain_calls;
}

static void begin_run(struct syscalls *syscalls, struct probes *probes)
{
	for (size_t i = 0; i < program_clause_count(probes->program); i++)
		syscall_warn_of_mixed_calls(&syscalls->table, program_clause(probes->program, i));
	VECTOR_EACH(call, &syscalls->table.calls) {
		note_needs(call, call->probes);
		VECTOR_EACH(alias, &call->aliases)
			note_needs(call, alias->probes);
	}
	list_plain_calls(syscalls, probes);
	VECTOR_EACH(call, &syscalls->table.calls)
		if (call->is_timed && probes->defers_calls)
			block_watch_keep_looking(&syscalls->watch);
	VECTOR_EACH(process, &probes->tasks->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (probes->options->underway && process_is_traced(*process))
				catch_up(syscalls, *thread);
}

static void observe(void *state, struct probes *probes, const struct occurrence *occurrence)
{
	struct syscalls *syscalls = state;
	struct thread *thread = occurrence->thread;

	if (!probes->tasks->traces_syscalls)
		return;
	switch (occurrence->kind) {
	case OCCURRENCE_SYSCALL_ENTRY:
		open_call(syscalls, thread, occurrence->syscall);
		if (!calls_take_early_entry(thread, occurrence->syscall->number))
			on_call(syscalls, occurrence, ENTRY);
		break;
	case OCCURRENCE_SYSCALL_EXIT:
		close_call(syscalls, occurrence);
		break;
	case OCCURRENCE_STOP: /* a call that the attach has interrupted is about to go on */
		if (thread->call.phase == CALL_INTERRUPTED)
			open_late(syscalls, thread, &thread->call.request);
		break;
	case OCCURRENCE_THREAD_EXIT:
		calls_abandon(thread);
		break;
	case OCCURRENCE_RUN_BEGINS:
		begin_run(syscalls, probes);
		break;
	case OCCURRENCE_RUN_ENDS:
		if (!probes->options->optional)
			alias_report_shadowed(&syscalls->table);
		break;
	default:
		break;
	}
}

/* A call that has no name is wanted too, so that on_call() can give its notice. */
static bool wants_syscall(const void *state, long number)
{
	const struct syscalls *syscalls = state;
	const struct syscall *call = syscall_table_find(&syscalls->table, number);

	if (!call)
		return true;
	VECTOR_EACH(alias, &call->aliases)
		if (alias->may_fire[ENTRY] || alias->may_fire[RETURN] || alias->may_fire[BLOCKED])
			return true;
	return call->probes[BLOCKED] || call->probes[ENTRY]->routines.count > 0 ||
	       call->probes[RETURN]->routines.count > 0;
}

static struct error *explain(struct match *match, struct buffer *advice)
{
	if (!text_equal(match->description->provider, "syscall") ||
	    *match->description->function != '%')
		return NULL;
	buffer_append_text(advice, "; the classes are %file");
	for (const struct call_class *row = call_classes; row->names; row++)
		buffer_printf(advice, " %s", row->names);
	return NULL;
}

const struct provider syscall_provider = {
	.name = "syscall",
	.create = create,
	.destroy = destroy,
	.match = match_probes,
	.explain = explain,
	.observe = observe,
	.wants_syscall = wants_syscall,
};
