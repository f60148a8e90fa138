/* The tracer's side of dlang/runtime/firing.h. */
#include "tracer/probe/hit.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "tracer/os/memory.h"
#include "tracer/probe/facts.h"
#include "tracer/probe/goroutine.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/operands.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/stacks.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/probe/watch_call.h"
#include "tracer/space/space.h"
#include "tracer/task/journal.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

/* A call's words on the stack are read whether or not it has that many, so a failure gives 0. */
static uint64_t read_operand(struct hit *hit, struct usdt_operand operand)
{
	const struct registers *registers = thread_registers(hit->thread);
	uint64_t value;

	if (operand.size == 0)
		return hit_argument_fault(hit, FAULT_OPTIMISED_OUT, NAMELESS_VALUE);
	return registers && usdt_operand_read(&operand, registers, &hit->thread->memory, &value)
		       ? value
		       : 0;
}

uint64_t hit_call_argument(struct hit *hit, unsigned index)
{
	return read_operand(hit, operand_at_entry(hit->site, index));
}

uint64_t hit_return_argument(struct hit *hit, unsigned index)
{
	if (index == 1 && hit->lacks_result)
		return hit_argument_fault(hit, FAULT_OPTIMISED_OUT, NAMELESS_VALUE);
	return read_operand(hit, operand_at_exit(hit->probes, hit->site, hit->values[0], index));
}

uint64_t hit_argument_fault(struct hit *hit, enum fault_code code, uint64_t value)
{
	hit->firing.argument_fault = code;
	return value;
}

struct thread *hit_subject(const struct hit *hit)
{
	const struct process *target = tasks_find_process(hit->probes->tasks, hit->probes->target);

	return hit->thread || !target ? hit->thread : process_live_thread(target);
}

/* The part of these bytes that the overlay hides. If there is none, start >= end. */
static struct range hidden_part(const struct overlay *overlay, uint64_t address, size_t size)
{
	return (struct range){ GREATER(address, overlay->address),
			       LESSER(address + size, overlay->address + overlay->bytes.length) };
}

static size_t read_target(struct firing *firing, uint64_t address, void *bytes, size_t size)
{
	const struct hit *hit = hit_of(firing);
	const struct thread *thread = hit_subject(hit);
	uint64_t offset = address - HIT_RECORD_ADDRESS;

	if (offset < hit->record_size) {
		size = LESSER(size, hit->record_size - offset);
		memcpy(bytes, (const char *)hit->record + offset, size);
		return size;
	}

	size_t count = thread ? thread_copy_in(thread, address, bytes, size) : 0;
	struct range hidden = hidden_part(&hit->overlay, address, count);

	if (hidden.start < hidden.end)
		memcpy((char *)bytes + (hidden.start - address),
		       hit->overlay.bytes.bytes + (hidden.start - hit->overlay.address),
		       hidden.end - hidden.start);
	return count;
}

static enum variable_state locate_variable(struct firing *firing, uint32_t id, void *bytes,
					   uint64_t *address)
{
	return source_locate(hit_of(firing), id, bytes, address);
}

static size_t write_target(struct firing *firing, uint64_t address, const void *bytes, size_t size)
{
	const struct hit *hit = hit_of(firing);
	struct range hidden = hidden_part(&hit->overlay, address, size);

	if (!hit->thread || hidden.start < hidden.end)
		return 0;
	return memory_copy_out(hit->thread->tid, address, bytes, size);
}

/* In the tracer's own probes, an address is taken to be one of $target's. */
static uint64_t symbol_id_of(struct firing *firing, uint64_t address,
			     enum symbol_precision precision)
{
	const struct hit *hit = hit_of(firing);
	const struct process *process =
		hit->thread ? hit->thread->process
			    : tasks_find_process(hit->probes->tasks, hit->probes->target);

	if (hit->thread)
		symbol_ids_module_at(hit->thread, address);
	return symbol_ids_intern(hit->probes->symbol_ids, process ? process_space(process) : NULL,
				 address, precision);
}

static size_t take_stack(struct firing *firing, uint64_t id, uint64_t *symbol_ids, size_t limit)
{
	const struct hit *hit = hit_of(firing);

	if (id < STACK_SCRIPT)
		return stacks_recall(&hit->probes->stacks, id, symbol_ids, limit);
	return hit->thread ? stacks_take(hit->thread, id, symbol_ids, limit) : 0;
}

static void chill(const struct probes *probes, uint64_t length_ns)
{
	struct timespec left = { (time_t)(length_ns / NS_PER_SECOND),
				 (long)(length_ns % NS_PER_SECOND) };

	while (nanosleep(&left, &left) < 0 && errno == EINTR && !probes->tasks->stop_requested)
		continue;
}

static bool intervene(struct firing *firing, enum intervention what, uint64_t value)
{
	struct hit *hit = hit_of(firing);
	const struct thread *thread = hit->thread;

	if (what == INTERVENE_OVERRIDE)
		return override_request(hit, value);
	if (what == INTERVENE_CHILL) {
		chill(hit->probes, value);
		return true;
	}

	uint64_t signal = what == INTERVENE_STOP ? SIGSTOP : value;
	return thread && signal < NSIG &&
	       tgkill(thread->process->pid, thread->tid, (int)signal) == 0;
}

static const struct firing_operations operations = {
	.fact = facts_number,
	.text_fact = facts_text,
	.read = read_target,
	.write = write_target,
	.stack = take_stack,
	.symbol_id = symbol_id_of,
	.locate = locate_variable,
	.intervene = intervene,
	.watch = watch_call_begin,
	.unwatch = watch_call_end,
};

void hit_init(struct hit *hit, struct probes *probes, struct thread *thread)
{
	*hit = (struct hit){ .firing.operations = &operations, .probes = probes, .thread = thread };
}

/*
 * A goroutine has its own self-> variables, and its own depth in a call graph. A thread that sleeps
 * or has died in a system call has no registers to tell by, but is still with the same goroutine.
 */
static void note_goroutine(struct hit *hit)
{
	const struct probes *probes = hit->probes;
	struct thread *thread = hit->thread;
	struct goroutine *goroutine = &probe_thread(thread)->goroutine;
	bool follows_calls = hit->firing.frame && options_follow_calls(probes->options);

	if (!follows_calls && !program_catalog(probes->program)->has_thread_variables)
		return;
	if (!goroutine_of(thread, goroutine) && goroutine->descriptor &&
	    (thread->call.phase == CALL_NONE || thread_registers(thread)))
		*goroutine = (struct goroutine){ 0 };
	hit->firing.task =
		(struct task_name){ thread->process->pid, goroutine->descriptor, goroutine->id };
	if (follows_calls)
		hit->firing.frame = goroutine_frame(goroutine, hit->firing.frame);
}

void hit_fire(struct hit *hit, const struct probe *probe)
{
	struct probes *probes = hit->probes;
	struct thread *thread = hit->thread;
	struct session_thread **variables =
		thread ? &probe_thread(thread)->variables : &probes->own_variables;

	if (!probe->routines.count || !probes->session ||
	    (thread && !hit->logged && !process_is_traced(thread->process)))
		return;
	if (thread && narrow_is_wanted(probes->options) && !narrow_admits(hit, probe))
		return;
	if (thread && probes->tasks->journal.is_open)
		journal_note_firing(thread, probe);
	if (!*variables)
		*variables = session_add_thread(probes->session);

	uint64_t frame = hit->firing.frame;
	if (thread && !hit->logged)
		note_goroutine(hit);
	probes->callbacks->before_firing(probes, thread);
	if (hit->resumption)
		session_resume(*variables, probe, &hit->firing, hit->resumption);
	else
		session_fire(*variables, probe, &hit->firing);
	probes->callbacks->after_firing(probes);
	hit->firing.frame = frame;
	hit->firing.task = (struct task_name){ 0 };
}
