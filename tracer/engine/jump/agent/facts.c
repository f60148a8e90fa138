/*
 * The agent's side of dlang/runtime/firing.h: reading the target's memory, and one function for
 * each ANYWHERE row of dlang/runtime/fact.h. Clauses that need more never run here.
 */
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/bits.h"
#include "base/clock.h"
#include "tracer/engine/jump/agent/agent.h"

enum { CPU_READING_LASTS_NS = 4000 };

static struct shared_thread_buffer *thread_buffer_of(struct firing *firing)
{
	return CONTAINER_OF(firing, struct shared_thread_buffer, firing);
}

size_t agent_read_by_kernel(uint64_t address, void *bytes, size_t size)
{
	struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };
	long tid = jump_system_call(SYS_gettid, 0, 0, 0, 0, 0);
	long count = jump_system_call(SYS_process_vm_readv, tid, (uintptr_t)&ours, 1,
				      (uintptr_t)&theirs, 1);

	return GREATER(count, 0);
}

/* No load crosses a page boundary, so that the count is exact to the byte. */
static size_t read_by_loads(uint64_t address, uint8_t *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		size_t part = LESSER(size - done, SMALLEST_PAGE - (address + done) % SMALLEST_PAGE);

		if (jump_load(bytes + done, address + done, part) < part)
			break;
		done += part;
	}
	return done;
}

static size_t read_target(struct firing *firing, uint64_t address, void *bytes, size_t size)
{
	const struct shared_thread_buffer *buffer = thread_buffer_of(firing);

	return READ_ONCE(buffer->may_load) && agent_has_tracer(buffer)
		       ? read_by_loads(address, bytes, size)
		       : agent_read_by_kernel(address, bytes, size);
}

bool agent_read_all(void *context, uint64_t address, void *bytes, size_t size)
{
	return read_target(context, address, bytes, size) == size;
}

static NOT_INLINED uint64_t compute_operand(struct shared_thread_buffer *buffer,
					    const struct usdt_operand *operand)
{
	struct memory_access memory = { .read = agent_read_all, .context = &buffer->firing };
	uint64_t value = 0;

	/* A call's words on the stack are read whether or not it has that many arguments. */
	if (usdt_operand_read(operand, &buffer->anchor.saved, &memory, &value))
		return value;
	if (buffer->step->has_frame)
		return 0;
	buffer->firing.argument_fault = FAULT_BAD_ADDRESS;
	return value;
}

uint64_t agent_operand(struct shared_thread_buffer *buffer, const struct usdt_operand *operand)
{
	bool is_register = operand->size == sizeof(uint64_t) && operand->base >= 0 &&
			   !operand->in_memory && !operand->shift;

	return is_register ? buffer->anchor.saved.words[operand->base]
			   : compute_operand(buffer, operand);
}

/* --- Facts --- */

#define NUMBER_FACT(name)                                                                          \
	uint64_t name(struct shared_thread_buffer *buffer, UNUSED uint64_t subject)

static NUMBER_FACT(fact_argument)
{
	const struct plan_step *step = buffer->step;

	if (__builtin_expect(subject >= step->argument_count, false))
		return step->lock.action == LOCK_FIRE ? locks_argument(&buffer->locks, step->lock,
								       &buffer->firing, subject)
						      : 0;
	return agent_operand(buffer, &step->arguments[subject]);
}

/* Only a general register or the pc is asked for here, and those are numbered as their words. */
static NUMBER_FACT(fact_register)
{
	const struct registers *saved = &buffer->anchor.saved;

	if (subject == buffer->program->pc_word)
		return buffer->pc;
	return subject < COUNT_OF(saved->words) ? saved->words[subject] : 0;
}

static NUMBER_FACT(fact_pid)
{
	return buffer->pid;
}

static NUMBER_FACT(fact_tid)
{
	return buffer->tid;
}

static NUMBER_FACT(fact_cpu)
{
	unsigned cpu = 0;

	if (buffer->program->getcpu)
		buffer->program->getcpu(&cpu, NULL, NULL);
	else
		jump_system_call(SYS_getcpu, (uintptr_t)&cpu, 0, 0, 0, 0);
	return cpu;
}

static NUMBER_FACT(fact_timestamp)
{
	return agent_timestamp(buffer);
}

static NUMBER_FACT(fact_walltimestamp)
{
	return agent_clock_ns(buffer, CLOCK_REALTIME);
}

static NUMBER_FACT(fact_errno)
{
	return (uint64_t)buffer->hit_state->last_errno;
}

/*
 * The CPU clock takes a system call. No thread loses its CPU for long within a few microseconds of
 * a reading, so the elapsed time stands in for as long as that.
 */
static NUMBER_FACT(fact_vtimestamp)
{
	struct virtual_clock *clock = &buffer->hit_state->clock;
	struct cpu_reading *reading = &buffer->cpu_reading;
	struct timespec now = { 0 };

	if (reading->firing == buffer->state.firing_count)
		return clock->virtual_ns;
	reading->firing = buffer->state.firing_count;

	uint64_t since_ns = agent_quick_timestamp(buffer) - reading->timestamp;
	if (since_ns < CPU_READING_LASTS_NS)
		return virtual_clock_read(clock, reading->cpu_ns + since_ns, 0);
	jump_system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (uintptr_t)&now, 0, 0, 0);
	reading->cpu_ns = (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
	reading->timestamp = agent_quick_timestamp(buffer);
	return virtual_clock_read(clock, reading->cpu_ns, buffer->program->cpu_clock_cost_ns);
}

static const char *text_execname(const struct shared_thread_buffer *buffer)
{
	return buffer->execnames[__atomic_load_n(&buffer->execname_in_use, __ATOMIC_ACQUIRE) % 2];
}

#define FETCH_TEXT(id, name, function)                                                             \
	case id:                                                                                   \
		found = function(thread_buffer_of(firing));                                        \
		break;

static void fetch_text(struct firing *firing, enum text_fact fact, UNUSED uint64_t subject,
		       char *text, size_t size)
{
	const char *found = "";

	switch (fact) {
		TEXT_FACTS(FETCH_TEXT, FACT_LEFT_OUT)
	default:
		machine_fault(&thread_buffer_of(firing)->machine, FAULT_ILLEGAL_OPERATION, fact);
	}
	while (--size > 0 && *found)
		*text++ = *found++;
	*text = '\0';
}

#define FETCH(id, name, function)                                                                  \
	case id:                                                                                   \
		return function(buffer, subject);

/* Should a clause that belongs in the tracer ever get here, it faults rather than read a 0. */
static NOT_INLINED uint64_t fetch_by_row(struct shared_thread_buffer *buffer, enum fact fact,
					 uint64_t subject)
{
	switch (fact) {
		NUMBER_FACTS(FETCH, FACT_LEFT_OUT)
	default:
		buffer->firing.argument_fault = FAULT_ILLEGAL_OPERATION;
		return fact;
	}
}

/* Most clauses ask for no other facts than these two, which therefore skip the switch. */
static FLATTENED uint64_t fetch_fact(struct firing *firing, enum fact fact, uint64_t subject)
{
	struct shared_thread_buffer *buffer = thread_buffer_of(firing);

	if (fact == FACT_TIMESTAMP)
		return fact_timestamp(buffer, subject);
	if (fact != FACT_ARGUMENT)
		return fetch_by_row(buffer, fact, subject);
	return fact_argument(buffer, subject);
}

const struct firing_operations agent_firing_operations = {
	.fact = fetch_fact,
	.text_fact = fetch_text,
	.read = read_target,
	.locate = agent_locate,
	.stack = agent_stack,
	.symbol_id = agent_symbol_id,
};
