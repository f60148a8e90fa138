/*
 * The thread buffers of an address space lie end to end in one sparse file in memory:
 *
 *	| link page | stack | struct shared_thread_buffer | ring | areas ... | link page | ...
 *	                    ^ the anchor
 *
 * The target makes the file, so that the tracer needs no right that it might lack, and closes it
 * while the world is stopped, so that the program never sees a descriptor taken. Each mapping takes
 * in the next buffer's link page, from which mremap() can make the next mapping without a
 * descriptor. The first link page holds the struct space_page. In the tracer, each link page is
 * private memory that holds the list entry of the liveness futex.
 */
#include "tracer/engine/jump/thread_buffer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/notice.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/doorbell.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/liveness.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/state.h"
#include "tracer/os/descriptors.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/probes.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum {
	PAGE = 4096,
	STACK_SIZE = 256 << 10, /* once the tracer has died, a signal handler may run on it */
	ANCHOR_OFFSET = PAGE + STACK_SIZE,
	RING_OFFSET = ANCHOR_OFFSET + PAGE,
	AREAS_OFFSET = RING_OFFSET + RING_SIZE,

	/* Too many chains to ever grow: a thread killed while it relinked would lose all. */
	DELTAS_SIZE = 128 << 10,
	DELTAS_CHAINS = 4096,

	ELEMENTS_SIZE = 256 << 20,
	SPARE_FOR_VARIABLES = 64 << 10,
	MOST_THREAD_BUFFERS = ROBUST_LIST_LIMIT,
};

_Static_assert(sizeof(struct shared_thread_buffer) <= PAGE && sizeof(struct space_page) <= PAGE,
	       "one page each");

static const char no_memory[] = "no memory can be shared with the process";

static size_t size_of_variables(const struct jump_engine *engine, enum area_id id)
{
	const struct catalog *catalog = program_catalog(engine->probes->program);

	if (id != AREA_THREAD_ELEMENTS)
		return catalog->scope_sizes[id == AREA_THREAD_LOCALS ? SCOPE_THREAD : SCOPE_CLAUSE];
	return catalog_has_thread_elements(catalog) ? ELEMENTS_SIZE : 0;
}

static size_t size_of_area(const struct jump_engine *engine, enum area_id id)
{
	switch (id) {
	case AREA_THREAD_LOCALS:
	case AREA_CLAUSE_LOCALS:
		return 2 * size_of_variables(engine, id) + SPARE_FOR_VARIABLES;
	case AREA_GLOBALS:
		return MIRRORED_WORDS * WORD;
	case AREA_THREAD_ELEMENTS:
		return size_of_variables(engine, id);
	case AREA_TEMPORARIES:
	case AREA_KEY:
	case AREA_RECORD:
		return THREAD_BUFFER_WORKING_SIZE;
	case AREA_SCRATCH:
		return engine->probes->options->scratchsize + 1;
	case AREA_DELTAS:
		return DELTAS_SIZE;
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

/* The limit on the size of files holds for one in memory too. Only its hard part binds us. */
static size_t thread_buffers_within_limit(size_t buffer_size)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	return LESSER((GREATER(limit.rlim_max, PAGE) - PAGE) / buffer_size, MOST_THREAD_BUFFERS);
}

static void lay_out(struct jump_engine *engine)
{
	struct thread_buffers *buffers = &engine->buffers;

	buffers->buffer_size = AREAS_OFFSET;
	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		buffers->area_sizes[id] = align_up(size_of_area(engine, id), PAGE);
		buffers->buffer_size += buffers->area_sizes[id];
	}
	buffers->most = thread_buffers_within_limit(buffers->buffer_size);
}

/* Negative if it fails. */
static int64_t call_in_target(struct thread *thread, struct syscall_request request)
{
	int64_t result;

	return inferior_syscall(thread, &request, &result) ? result : -1;
}

static const char *refuse_for_limit(const struct jump_engine *engine)
{
	notice(engine->probes->notices,
	       "probes stay traps, which are slower than jumps: ulimit -f is below the %zu "
	       "KiB that each thread shares with the tracer",
	       engine->buffers.buffer_size >> 10);
	return "ulimit -f leaves no room for the memory that is shared with the process";
}

/* A file that shrank would kill us by SIGBUS. Taking seals also proves it to be a memfd. */
static bool size_and_seal(int fd, uint64_t size)
{
	struct rlimit given;

	getrlimit(RLIMIT_FSIZE, &given);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ given.rlim_max, given.rlim_max });

	bool is_done = fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
		       ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL) == 0;
	setrlimit(RLIMIT_FSIZE, &given);
	return is_done;
}

static bool adopt_file(struct jump_engine *engine, pid_t tid, int64_t their_fd)
{
	struct thread_buffers *buffers = &engine->buffers;
	AUTO_FREE char *path = procfs_path(tid, "fd/%d", (int)their_fd);
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	void *page = MAP_FAILED;

	if (fd < 0)
		return false;
	if (!descriptor_may_be_kept(fd))
		notice(engine->probes->notices, "some probes stay traps, which are slower than "
						"jumps: " DESCRIPTORS_ADVICE);
	else if (size_and_seal(fd, buffers->most * buffers->buffer_size + PAGE))
		page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		close(fd);
		return false;
	}
	buffers->space_page = page;
	buffers->fd = fd;
	return true;
}

static bool map_first_page(struct thread_buffers *buffers, struct thread *thread, int64_t their_fd)
{
	int64_t address = call_in_target(
		thread, (struct syscall_request){ SYS_mmap,
						  { 0, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
						    (uint64_t)their_fd, 0 } });
	if (address < 0)
		return false;
	undo_record_mapping(&thread_space(thread)->undo, CHANGE_THREAD_BUFFER,
			    (struct range){ address, address + PAGE });
	buffers->space_page_address = buffers->last_page_address = address;

	/* A core dump would otherwise write out every page, used or not. */
	return call_in_target(thread, (struct syscall_request){
					      SYS_madvise, { address, PAGE, MADV_DONTDUMP } }) == 0;
}

const char *thread_buffers_open(struct jump_engine *engine, struct thread *caller)
{
	static const char name[] = SHARED_FILE_NAME;
	struct thread_buffers *buffers = &engine->buffers;

	lay_out(engine);
	if (buffers->most == 0)
		return refuse_for_limit(engine);
	code_arenas_open(&engine->arenas, caller);

	uintptr_t name_address = (uintptr_t)code_arena_share(&engine->arenas, name, sizeof name);
	if (!code_arenas_close(&engine->arenas))
		return no_memory;

	int64_t fd = call_in_target(
		caller,
		(struct syscall_request){ SYS_memfd_create,
					  { name_address, MFD_CLOEXEC | MFD_ALLOW_SEALING } });
	if (fd < 0)
		return no_memory;

	bool is_mapped = adopt_file(engine, caller->tid, fd) && map_first_page(buffers, caller, fd);
	call_in_target(caller, (struct syscall_request){ SYS_close, { fd } });
	if (!is_mapped)
		return no_memory;
	thread_buffers_mirror_globals(engine);
	buffers->doorbell = doorbell_create(engine->engines, &buffers->space_page->doorbell);
	return buffers->doorbell ? NULL : no_memory;
}

static uint8_t *map_in_tracer(const struct thread_buffers *buffers)
{
	uint8_t *bytes = mmap(NULL, buffers->buffer_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      buffers->fd, (off_t)(buffers->count * buffers->buffer_size));

	if (bytes == MAP_FAILED)
		return NULL;
	if (mmap(bytes, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) == bytes)
		return bytes;
	munmap(bytes, buffers->buffer_size);
	return NULL;
}

static bool cannot_enlarge(UNUSED struct area *area, UNUSED size_t size)
{
	return false;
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
			(struct area){ next, engine->buffers.area_sizes[id], cannot_enlarge };
		next += buffer->areas[id].size;
	}
	return buffer;
}

static struct thread_buffer *add_thread_buffer(struct jump_engine *engine, struct thread *caller)
{
	struct thread_buffers *buffers = &engine->buffers;
	uint8_t *bytes = buffers->count < buffers->most ? map_in_tracer(buffers) : NULL;
	if (!bytes)
		return NULL;

	int64_t address =
		call_in_target(caller, (struct syscall_request){ SYS_mremap,
								 { buffers->last_page_address, 0,
								   buffers->buffer_size + PAGE,
								   MREMAP_MAYMOVE } });
	if (address < 0) {
		munmap(bytes, buffers->buffer_size);
		return NULL;
	}
	buffers->last_page_address = address + buffers->buffer_size;
	undo_record_mapping(&engine->space->undo, CHANGE_THREAD_BUFFER,
			    (struct range){ address, buffers->last_page_address + PAGE });
	vector_push(buffers, describe_thread_buffer(engine, bytes, address));
	jump_note_layout(engine->space);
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
	shared->anchor.entry = buffer->engine->agent.at.entry;
	shared->space_page =
		(struct space_page *)(uintptr_t)buffer->engine->buffers.space_page_address;
	shared->ring = as_seen_by_target(buffer, buffer->ring);
	shared->pid = buffer->thread->process->pid;
	shared->tid = buffer->thread->tid;
	shared->is_timed = buffer->engine->probes->options->stats;
	for (enum area_id id = 0; id < AREA_COUNT; id++)
		shared->areas[id] =
			(struct area){ .bytes = as_seen_by_target(buffer, buffer->areas[id].bytes),
				       .size = buffer->areas[id].size };
	table_set_chain_count(&buffer->areas[AREA_DELTAS], DELTAS_CHAINS);
}

const char *thread_buffer_give(struct jump_engine *engine, struct thread *thread)
{
	struct probes *probes = engine->probes;
	struct thread_buffer *buffer = find_free_thread_buffer(engine, thread);
	uint64_t mask;

	if (!buffer && engine->buffers.count == engine->buffers.most &&
	    engine->buffers.most < MOST_THREAD_BUFFERS)
		return refuse_for_limit(engine);
	if (!buffer || !probes->session || !thread_edit_registers(thread) ||
	    !thread_get_signal_mask(thread, &mask))
		return no_memory;

	uint64_t inherited = jump_get_anchor(&thread->registers);
	if (inherited && inherited != engine_thread(thread)->anchor)
		return "the process has changed the GS register";
	if (!jump_set_anchor(&thread->registers, buffer->address + ANCHOR_OFFSET))
		return no_memory;
	engine_thread(thread)->anchor = buffer->address + ANCHOR_OFFSET;
	if (!liveness_add(&engine->engines->liveness, (struct robust_list *)buffer->bytes,
			  &buffer->shared->anchor.liveness))
		return "there are too many threads";
	if (!probe_thread(thread)->variables)
		probe_thread(thread)->variables = session_add_thread(probes->session);
	if (!session_share_variables(probe_thread(thread)->variables, &buffer->shared->state,
				     buffer->areas)) {
		liveness_cut(&engine->engines->liveness, (struct robust_list *)buffer->bytes);
		return "a thread's variables are too large for a thread buffer";
	}

	buffer->thread = thread;
	engine_thread(thread)->buffer = buffer;
	fill_in_shared_part(buffer);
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

	if (anchor && anchor != engine_thread(thread)->anchor &&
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

	if (probes->session) {
		report_lost_anchor(thread);
		buffer->shared->uses_deltas = false; /* it may have been killed in a firing */
		collect_deltas(buffer, 0);
		collect_records(buffer);
		session_play(probes->session);
	}
	session_unshare_variables(probe_thread(thread)->variables);
	stats_add_tally(&engine->engines->stats, buffer->shared->tally);
	liveness_cut(&engine->engines->liveness, (struct robust_list *)buffer->bytes);
	buffer->thread = NULL;
	engine_thread(thread)->buffer = NULL;
	return buffer;
}

void thread_buffer_take_back(struct thread *thread)
{
	struct thread_buffer *buffer = take_from_thread(thread);

	buffer->is_abandoned = madvise(buffer->bytes + PAGE,
				       buffer->engine->buffers.buffer_size - PAGE, MADV_REMOVE) < 0;
	buffer->shared->anchor.liveness = FUTEX_OWNER_DIED;
	buffer->records_taken = buffer->hits_at_bail_out = 0;
	buffer->is_muted = buffer->is_wrecked = false;
}

void thread_buffer_abandon(struct thread *thread)
{
	take_from_thread(thread)->is_abandoned = true;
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
	doorbell_destroy(buffers->doorbell);
	munmap(buffers->space_page, PAGE);
	close(buffers->fd);
	*buffers = (struct thread_buffers){ 0 };
}

void thread_buffers_mirror_globals(struct jump_engine *engine)
{
	const struct session *session = engine->probes->session;
	struct space_page *space_page = engine->buffers.space_page;

	if (!space_page || !session)
		return;

	const struct area *globals = session_globals(session);
	size_t used = program_catalog(engine->probes->program)->scope_sizes[SCOPE_GLOBAL];
	size_t size = LESSER(LESSER(used, globals->size), sizeof space_page->globals);
	if (size == 0 || memcmp(space_page->globals, globals->bytes, size) == 0)
		return;
	__atomic_add_fetch(&space_page->version, 1, __ATOMIC_SEQ_CST);
	memcpy(space_page->globals, globals->bytes, size);
	__atomic_add_fetch(&space_page->version, 1, __ATOMIC_SEQ_CST);
}

void thread_buffer_refresh(struct thread_buffer *buffer)
{
	struct session *session = buffer->engine->probes->session;
	struct shared_thread_buffer *shared = buffer->shared;

	shared->fires = process_is_traced(buffer->thread->process) && !buffer->is_muted &&
			!session_is_over(session);
	shared->may_load = !(buffer->signal_mask & eligibility_load_signals()) &&
			   !buffer->engine->ignores_faults;
	shared->watched_signals = eligibility_load_signals() | signal_bit(SIGTRAP);
	shared->blocked_signals = buffer->signal_mask & shared->watched_signals;
	shared->watched = buffer->engine->watched;
	if (session)
		shared->record_details = session_image(session)->record_details;
}

void thread_buffer_clear_deltas(struct thread_buffer *buffer)
{
	struct area *deltas = &buffer->areas[AREA_DELTAS];

	memset(deltas->bytes, 0, deltas->size);
	table_set_chain_count(deltas, DELTAS_CHAINS);
}

bool thread_buffer_has_stack(const struct thread_buffer *buffer, uint64_t sp)
{
	return sp > buffer->address && sp <= buffer->address + ANCHOR_OFFSET;
}
