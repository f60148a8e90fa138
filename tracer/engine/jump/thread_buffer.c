/*
 * The thread buffers of an address space lie end to end in one sparse file in memory:
 *
 *	| tables | link page | stack | struct shared_thread_buffer | trails | ring | areas | ...
 *	                             ^ the anchor
 *
 * Each mapping takes in the next buffer's link page, from which mremap() can make the next without
 * a descriptor. The first link page holds the struct space_page. In the tracer, each link page is
 * private memory that holds the list entry of the liveness futex.
 */
#include "tracer/engine/jump/thread_buffer.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/notice.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/counters.h"
#include "tracer/engine/jump/doorbell.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/liveness.h"
#include "tracer/engine/jump/memfd.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/state.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/decode/capture.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum {
	PAGE = 4096,
	TABLE_SIZE = sizeof(struct space_tables),
	HEAD_SIZE = TABLE_SIZE + PAGE, /* of the first mapping */
	STACK_SIZE = 256 << 10, /* once the tracer has died, a signal handler may run on it */
	ANCHOR_OFFSET = PAGE + STACK_SIZE,
	TRAILS_OFFSET = ANCHOR_OFFSET + PAGE,
	RING_OFFSET = TRAILS_OFFSET + TRAIL_COUNT * sizeof(struct trail),
	AREAS_OFFSET = RING_OFFSET + RING_SIZE,

	/*
	 * Five cache lines between areas, against 4K aliasing: a CPU can make a load wait for a
	 * store to the same offset in another page, and the start of each area is its busiest part.
	 */
	AREA_STAGGER = 5 * 64,

	/* A thread uses the first size until it has filled that. */
	FIRST_DELTAS_SIZE = 128 << 10,
	DELTAS_SIZE = 2 << 20,

	/* Too many chains to ever grow: a thread killed while it relinked would lose all. */
	DELTAS_FOR_A_CHAIN = 32,

	ELEMENTS_SIZE = 256 << 20,
	SPARE_FOR_VARIABLES = 64 << 10,
	MOST_THREAD_BUFFERS = 1 << 14, /* the tracer has two mappings for each, of some 65,000 */
};

_Static_assert(RING_OFFSET % PAGE == 0, "whole pages of trails");
_Static_assert(sizeof(struct shared_thread_buffer) <= PAGE && sizeof(struct space_page) <= PAGE,
	       "one page each");

static const char too_many_threads[] = "there are too many threads";
static const char no_memory[] = "no memory can be shared with the process";

static size_t size_of_variables(const struct jump_engine *engine, enum area_id id)
{
	const struct catalog *catalog = program_catalog(engine->probes->program);

	if (id != AREA_THREAD_ELEMENTS)
		return catalog->scope_sizes[id == AREA_THREAD_LOCALS ? SCOPE_THREAD : SCOPE_CLAUSE];
	return catalog_has_elements(catalog, SCOPE_THREAD) ? ELEMENTS_SIZE : 0;
}

static size_t size_of_area(const struct jump_engine *engine, enum area_id id)
{
	switch (id) {
	case AREA_THREAD_LOCALS:
	case AREA_CLAUSE_LOCALS:
		return 2 * size_of_variables(engine, id) + SPARE_FOR_VARIABLES;
	case AREA_GLOBALS:
		return COPIED_WORDS * WORD;
	case AREA_THREAD_ELEMENTS:
		return size_of_variables(engine, id);
	case AREA_TEMPORARIES:
		return engine->probes->defers_calls ? SNAPSHOT_SIZE : THREAD_BUFFER_WORKING_SIZE;
	case AREA_KEY:
	case AREA_RECORD:
		return THREAD_BUFFER_WORKING_SIZE;
	case AREA_SCRATCH:
		return engine->probes->options->scratchsize + 1;
	case AREA_DELTAS:
		return DELTAS_SIZE;
	case AREA_COUNTERS:
		return sizeof(struct counters);
	default:
		return 0;
	}
}

bool thread_buffers_hold_variables(const struct jump_engine *engine)
{
	for (enum area_id id = 0; id < AREA_COUNT; id++)
		if (area_is_shared(id) &&
		    size_of_variables(engine, id) > engine->buffers.area_sizes[id])
			return false;
	return true;
}

/* A forked child has its parent's sizes already, which its translated code relies on. */
static void lay_out(struct jump_engine *engine)
{
	struct thread_buffers *buffers = &engine->buffers;
	bool is_inherited = buffers->area_sizes[AREA_COUNTERS] != 0; /* other areas may be empty */

	buffers->buffer_size = AREAS_OFFSET;
	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		if (!is_inherited)
			buffers->area_sizes[id] = align_up(size_of_area(engine, id), PAGE);
		buffers->buffer_size += buffers->area_sizes[id] + AREA_STAGGER;
	}
	buffers->buffer_size =
		align_up(buffers->buffer_size + hit_state_size(engine->probes->options), PAGE);
	buffers->most =
		LESSER((GREATER(memfd_size_limit(), HEAD_SIZE) - HEAD_SIZE) / buffers->buffer_size,
		       MOST_THREAD_BUFFERS);
}

static const char *refuse_for_limit(const struct jump_engine *engine)
{
	notice(engine->probes->notices,
	       "probes stay traps, which are slower than jumps: ulimit -f is below the %zu "
	       "KiB that a process shares with the tracer, and %zu KiB for each thread",
	       (size_t)HEAD_SIZE >> 10, engine->buffers.buffer_size >> 10);
	return "ulimit -f leaves no room for the memory that is shared with the process";
}

const char *thread_buffers_open(struct jump_engine *engine, struct thread *caller)
{
	struct thread_buffers *buffers = &engine->buffers;
	uint64_t address;

	lay_out(engine);
	if (buffers->most == 0)
		return refuse_for_limit(engine);
	buffers->fd = memfd_make(caller, buffers->most * buffers->buffer_size + HEAD_SIZE,
				 HEAD_SIZE, CHANGE_THREAD_BUFFER, &address);
	if (buffers->fd < 0)
		return no_memory;

	struct space_tables *tables =
		mmap(NULL, HEAD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, buffers->fd, 0);
	if (tables == MAP_FAILED) {
		close(buffers->fd);
		return no_memory;
	}
	stack_rows_init(&buffers->stack_rows, &tables->stacks);
	tail_calls_share(engine->space, &tables->held);
	buffers->space_page = (struct space_page *)(tables + 1);
	jump_note_duties(engine->space);
	buffers->unused_address = buffers->last_page_address = buffers->space_page_address =
		address + TABLE_SIZE;
	buffers->doorbell = doorbell_create(engine->engines, &buffers->space_page->doorbell);
	return buffers->doorbell ? NULL : no_memory;
}

static uint8_t *map_in_tracer(const struct thread_buffers *buffers)
{
	uint8_t *bytes =
		mmap(NULL, buffers->buffer_size, PROT_READ | PROT_WRITE, MAP_SHARED, buffers->fd,
		     (off_t)(TABLE_SIZE + buffers->count * buffers->buffer_size));

	if (bytes == MAP_FAILED)
		return NULL;
	if (mmap(bytes, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) == bytes)
		return bytes;
	munmap(bytes, buffers->buffer_size);
	return NULL;
}

static struct thread_buffer *describe_thread_buffer(struct jump_engine *engine, uint8_t *bytes,
						    uint64_t address)
{
	struct thread_buffer *buffer = xmalloc(sizeof *buffer);
	uint8_t *next = bytes + AREAS_OFFSET;

	*buffer = (struct thread_buffer){ .engine = engine,
					  .bytes = bytes,
					  .address = address,
					  .shared = (struct shared_thread_buffer *)(bytes +
										    ANCHOR_OFFSET),
					  .ring = bytes + RING_OFFSET };
	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		buffer->areas[id] =
			(struct area){ next, engine->buffers.area_sizes[id], area_cannot_enlarge };
		next += buffer->areas[id].size + AREA_STAGGER;
	}
	buffer->hit_state = (struct hit_state *)next;
	return buffer;
}

/* Several at a time once there are many, since each mapping makes the next ones slower to note. */
static bool map_more_in_target(struct jump_engine *engine, struct thread *caller)
{
	struct thread_buffers *buffers = &engine->buffers;
	size_t count = LESSER(buffers->count / 8 + 1, buffers->most - buffers->count);
	struct syscall_request request = { SYS_mremap,
					   { buffers->last_page_address, 0,
					     count * buffers->buffer_size + PAGE,
					     MREMAP_MAYMOVE } };
	int64_t address;

	if (!inferior_syscall(caller, &request, &address) || address < 0)
		return false;
	buffers->unused_address = address;
	buffers->last_page_address = address + count * buffers->buffer_size;
	undo_record_mapping(&engine->space->vm.undo, CHANGE_THREAD_BUFFER,
			    (struct range){ address, buffers->last_page_address + PAGE });
	rescue_sync(engine->space);
	jump_note_layout(engine->space);
	return true;
}

static struct thread_buffer *add_thread_buffer(struct jump_engine *engine, struct thread *caller)
{
	struct thread_buffers *buffers = &engine->buffers;
	bool has_room = buffers->count < buffers->most &&
			(buffers->unused_address != buffers->last_page_address ||
			 map_more_in_target(engine, caller));
	uint8_t *bytes = has_room ? map_in_tracer(buffers) : NULL;

	if (!bytes)
		return NULL;
	vector_push(buffers, describe_thread_buffer(engine, bytes, buffers->unused_address));
	buffers->unused_address += buffers->buffer_size;
	return vector_last(buffers);
}

static struct thread_buffer *find_free_thread_buffer(struct jump_engine *engine,
						     struct thread *caller)
{
	VECTOR_EACH(buffer, &engine->buffers)
		if (!(*buffer)->thread && !(*buffer)->is_abandoned)
			return *buffer;
	return add_thread_buffer(engine, caller);
}

/* The target's pointer to what is ours at `bytes`. */
static void *as_seen_by_target(const struct thread_buffer *buffer, const void *bytes)
{
	return (void *)(uintptr_t)(buffer->address + ((const uint8_t *)bytes - buffer->bytes));
}

static void fill_in_shared_part(struct thread_buffer *buffer)
{
	struct shared_thread_buffer *shared = buffer->shared;

	shared->anchor.self = (uintptr_t)as_seen_by_target(buffer, shared);
	shared->space_page =
		(struct space_page *)(uintptr_t)buffer->engine->buffers.space_page_address;
	shared->stack_table = &((struct space_tables *)shared->space_page - 1)->stacks;
	shared->held_table = &((struct space_tables *)shared->space_page - 1)->held;
	shared->trails = as_seen_by_target(buffer, buffer->bytes + TRAILS_OFFSET);
	shared->hit_state = as_seen_by_target(buffer, buffer->hit_state);
	shared->ring = as_seen_by_target(buffer, buffer->ring);
	shared->pid = buffer->thread->process->pid;
	shared->tid = buffer->thread->tid;
	shared->locks = engine_thread(buffer->thread)->locks;
	shared->locks.tid = procfs_innermost_id(buffer->thread->tid);
	buffer->areas[AREA_DELTAS].size = FIRST_DELTAS_SIZE;
	shared->is_timed = buffer->engine->probes->options->stats;
	for (enum area_id id = 0; id < AREA_COUNT; id++)
		shared->areas[id] =
			(struct area){ .bytes = as_seen_by_target(buffer, buffer->areas[id].bytes),
				       .size = buffer->areas[id].size };
	table_set_chain_count(&buffer->areas[AREA_DELTAS], FIRST_DELTAS_SIZE / DELTAS_FOR_A_CHAIN);
}

static void tell_rescue(struct thread *thread, uint64_t sleep_address)
{
	thread->noted.note.sleep_address = sleep_address;
	if (thread->process->is_guarded && !thread_is_exiting(thread))
		note_write(thread);
}

const char *thread_buffer_give(struct jump_engine *engine, struct thread *thread)
{
	struct probes *probes = engine->probes;
	struct thread_buffer *buffer = find_free_thread_buffer(engine, thread);
	uint64_t mask;

	if (!buffer && engine->buffers.count == engine->buffers.most &&
	    engine->buffers.most < MOST_THREAD_BUFFERS)
		return refuse_for_limit(engine);
	if (!buffer && engine->buffers.count == MOST_THREAD_BUFFERS)
		return too_many_threads;
	if (!buffer || !probes->session || !thread_edit_registers(thread) ||
	    !sigtrap_own_mask(thread, &mask))
		return no_memory;

	uint64_t inherited = jump_get_anchor(&thread->registers);
	if (inherited && inherited != thread_setting(thread, CHANGE_ANCHOR))
		return "the process has changed the GS register";
	if (!jump_set_anchor(&thread->registers, buffer->address + ANCHOR_OFFSET))
		return no_memory;
	thread_record_setting(thread, CHANGE_ANCHOR, buffer->address + ANCHOR_OFFSET);
	if (!liveness_add(&engine->engines->liveness, (struct liveness_link *)buffer->bytes,
			  &buffer->shared->anchor.liveness))
		return too_many_threads;
	if (!probe_thread(thread)->variables)
		probe_thread(thread)->variables = session_add_thread(probes->session);
	if (!session_share_variables(probe_thread(thread)->variables, &buffer->shared->state,
				     buffer->areas)) {
		liveness_cut(&engine->engines->liveness, (struct liveness_link *)buffer->bytes);
		return "a thread's variables are too large for a thread buffer";
	}

	buffer->thread = thread;
	engine_thread(thread)->buffer = buffer;
	fill_in_shared_part(buffer);
	thread_share_hit_state(thread, buffer->hit_state);
	execname_tell(buffer);
	tell_rescue(thread, (uintptr_t)as_seen_by_target(buffer, &buffer->shared->sleep));
	jump_note_signal_mask(thread, mask);
	return NULL;
}

/*
 * If the program changes GS, call-outs fault and the jumps come out. But if the new value points to
 * readable memory, the hits are lost silently, so the user is told.
 */
static void report_lost_anchor(struct thread *thread)
{
	const struct registers *registers =
		thread_is_running(thread) ? NULL : thread_registers(thread);
	uint64_t anchor = registers ? jump_get_anchor(registers) : 0;
	uint32_t word;

	if (anchor && anchor != thread_setting(thread, CHANGE_ANCHOR) &&
	    thread->memory.read(thread, anchor, &word, sizeof word))
		notice(thread->tasks->notices,
		       "a thread of pid %d has changed the GS register, and its hits since "
		       "then may be missing; -x engine=trap counts them",
		       thread->process->pid);
}

static struct thread_buffer *take_from_thread(struct thread *thread)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;
	struct jump_engine *engine = buffer->engine;
	struct probes *probes = engine->probes;

	globals_take_from(thread);
	if (probes->session) {
		report_lost_anchor(thread);
		buffer->shared->uses_deltas = false; /* it may have been killed in a firing */
		collect_deltas(buffer, 0);
		collect_records(buffer);
		call_log_confirm_entry(buffer);
		session_play(probes->session);
	}
	thread_share_hit_state(thread, NULL);
	tell_rescue(thread, 0);
	session_unshare_variables(probe_thread(thread)->variables);
	engine_thread(thread)->locks = buffer->shared->locks;
	stats_add_tally(&engine->engines->stats, buffer->shared->tally);
	liveness_cut(&engine->engines->liveness, (struct liveness_link *)buffer->bytes);
	buffer->thread = NULL;
	engine_thread(thread)->buffer = NULL;
	return buffer;
}

void thread_buffer_take_back(struct thread *thread)
{
	struct thread_buffer *buffer = take_from_thread(thread);

	buffer->is_abandoned = madvise(buffer->bytes + PAGE,
				       buffer->engine->buffers.buffer_size - PAGE, MADV_REMOVE) < 0;
	buffer->shared->anchor.liveness = 0;
	buffer->records_taken = buffer->hits_at_bail_out = buffer->seen_call = 0;
	buffer->is_muted = buffer->is_wrecked = false;
}

void thread_buffer_abandon(struct thread *thread)
{
	take_from_thread(thread)->is_abandoned = true;
	thread_record_setting(thread, CHANGE_ANCHOR, 0); /* it keeps that */
}

void thread_buffers_close(struct jump_engine *engine)
{
	struct thread_buffers *buffers = &engine->buffers;

	if (!buffers->space_page)
		return;
	VECTOR_EACH(buffer, buffers) {
		munmap((*buffer)->bytes, buffers->buffer_size);
		free(*buffer);
	}
	vector_deinit(buffers);
	tail_calls_share(engine->space, NULL);
	doorbell_destroy(buffers->doorbell);
	munmap(buffers->stack_rows.table, HEAD_SIZE);
	close(buffers->fd);
	*buffers = (struct thread_buffers){ 0 };
}

void thread_buffer_refresh(struct thread_buffer *buffer)
{
	struct session *session = buffer->engine->probes->session;
	struct shared_thread_buffer *shared = buffer->shared;

	shared->fires = process_is_traced(buffer->thread->process) && !buffer->is_muted &&
			!session_is_over(session);
	shared->may_load =
		!(buffer->signal_mask & load_signals()) && !buffer->engine->ignores_faults;
	shared->watched_signals = load_signals() | signal_bit(SIGTRAP);
	shared->blocked_signals = buffer->signal_mask & shared->watched_signals;
	shared->is_guarded = buffer->thread->process->is_guarded;
	shared->stops_at_calls = buffer->thread->call.watched;
	if (session)
		shared->record_details = session_image(session)->record_details;
}

void thread_buffer_clear_deltas(struct thread_buffer *buffer)
{
	struct area *deltas = &buffer->areas[AREA_DELTAS];

	memset(deltas->bytes, 0, deltas->size / 4); /* past the header and the chains */
	table_set_chain_count(deltas, deltas->size / DELTAS_FOR_A_CHAIN);
}

void thread_buffer_enlarge_deltas(struct thread_buffer *buffer)
{
	struct area *deltas = &buffer->areas[AREA_DELTAS];

	if (deltas->size < DELTAS_SIZE && table_is_empty(deltas)) {
		buffer->shared->areas[AREA_DELTAS].size = deltas->size *= 4;
		thread_buffer_clear_deltas(buffer);
	}
}

bool thread_buffer_has_stack(const struct thread_buffer *buffer, uint64_t sp)
{
	return sp > buffer->address && sp <= buffer->address + ANCHOR_OFFSET;
}
