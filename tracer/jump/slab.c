/*
 * The slabs of an address space lie end to end in one sparse file in memory:
 *
 *	| link page | stack | struct shared_slab | ring | areas ... | link page | stack | ...
 *	                    ^ the anchor
 *
 * The target makes the file, so that the tracer needs no right that it might lack, and closes it
 * while all its threads are parked, so that it never sees a descriptor missing. Each mapping takes
 * in the next slab's link page, from which mremap() can make the next mapping without a descriptor.
 * The first link page holds the commons. In the tracer each is a private page, for the lifeline.
 */
#include "tracer/jump/slab.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/session_shared.h"
#include "tracer/control/inject.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/descriptors.h"
#include "tracer/jump/bell.h"
#include "tracer/jump/engine.h"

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
	MOST_SLABS = ROBUST_LIST_LIMIT,
};

_Static_assert(sizeof(struct shared_slab) <= PAGE && sizeof(struct commons) <= PAGE,
	       "one page each");

static const char no_memory[] = "no memory can be shared with the process";

static size_t size_of_variables(const struct engine *engine, enum area_id id)
{
	const struct catalog *catalog = program_catalog(engine->tracer->program);

	if (id != AREA_THREAD_ELEMENTS)
		return catalog->scope_sizes[id == AREA_THREAD_LOCALS ? SCOPE_THREAD : SCOPE_CLAUSE];
	return catalog_has_thread_elements(catalog) ? ELEMENTS_SIZE : 0;
}

static size_t size_of_area(const struct engine *engine, enum area_id id)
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
		return SLAB_WORKING_SIZE;
	case AREA_SCRATCH:
		return engine->tracer->options->scratchsize + 1;
	case AREA_DELTAS:
		return DELTAS_SIZE;
	default:
		return 0;
	}
}

bool slabs_hold_variables(const struct engine *engine)
{
	for (enum area_id id = 0; id < AREA_COUNT; id++)
		if (area_is_lent(id) &&
		    size_of_variables(engine, id) > engine->slabs.area_sizes[id])
			return false;
	return true;
}

/* The limit on the size of files holds for one in memory too. Only its hard part binds us. */
static size_t slabs_within_limit(size_t slab_size)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	return LESSER((GREATER(limit.rlim_max, PAGE) - PAGE) / slab_size, MOST_SLABS);
}

static void lay_out(struct engine *engine)
{
	struct slabs *slabs = &engine->slabs;

	slabs->slab_size = AREAS_OFFSET;
	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		slabs->area_sizes[id] = align_up(size_of_area(engine, id), PAGE);
		slabs->slab_size += slabs->area_sizes[id];
	}
	slabs->most = slabs_within_limit(slabs->slab_size);
}

/* Negative if it fails. */
static int64_t call_in_target(struct thread *thread, struct syscall_request request)
{
	int64_t result;

	return inject_syscall(thread, &request, &result) ? result : -1;
}

static const char *refuse_for_limit(const struct engine *engine)
{
	tracer_notice(engine->tracer,
		      "probes stay traps, which are slower than jumps: ulimit -f is below the %zu "
		      "KiB that each thread shares with the tracer",
		      engine->slabs.slab_size >> 10);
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

static bool adopt_file(struct engine *engine, pid_t tid, int64_t their_fd)
{
	struct slabs *slabs = &engine->slabs;
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", tid, (int)their_fd);
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	void *page = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return false;
	if (!descriptor_may_be_kept(fd))
		tracer_notice(engine->tracer, "some probes stay traps, which are slower than "
					      "jumps: " DESCRIPTORS_ADVICE);
	else if (size_and_seal(fd, slabs->most * slabs->slab_size + PAGE) &&
		 fstat(fd, &status) == 0)
		page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		close(fd);
		return false;
	}
	slabs->commons = page;
	slabs->inode = status.st_ino;
	slabs->fd = fd;
	return true;
}

static bool map_first_page(struct slabs *slabs, struct thread *thread, int64_t their_fd)
{
	int64_t address = call_in_target(
		thread, (struct syscall_request){ SYS_mmap,
						  { 0, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
						    (uint64_t)their_fd, 0 } });
	if (address < 0)
		return false;
	slabs->commons_address = slabs->last_page_address = address;

	/* A core dump would otherwise write out every page, used or not. */
	return call_in_target(thread, (struct syscall_request){
					      SYS_madvise, { address, PAGE, MADV_DONTDUMP } }) == 0;
}

const char *slabs_open(struct engine *engine, struct thread *borrowed)
{
	static const char name[] = SLAB_FILE_NAME;
	struct slabs *slabs = &engine->slabs;

	lay_out(engine);
	if (slabs->most == 0)
		return refuse_for_limit(engine);
	annexes_open(&engine->annexes, borrowed);

	uintptr_t name_address = (uintptr_t)annex_share(&engine->annexes, name, sizeof name);
	if (!annexes_close(&engine->annexes))
		return no_memory;

	int64_t fd = call_in_target(
		borrowed,
		(struct syscall_request){ SYS_memfd_create,
					  { name_address, MFD_CLOEXEC | MFD_ALLOW_SEALING } });
	if (fd < 0)
		return no_memory;

	bool is_mapped =
		adopt_file(engine, borrowed->tid, fd) && map_first_page(slabs, borrowed, fd);
	call_in_target(borrowed, (struct syscall_request){ SYS_close, { fd } });
	if (!is_mapped)
		return no_memory;
	slabs_mirror_globals(engine);
	slabs->bell = bell_create(engine->tracer, &slabs->commons->bell);
	return slabs->bell ? NULL : no_memory;
}

static uint8_t *map_in_tracer(const struct slabs *slabs)
{
	uint8_t *bytes = mmap(NULL, slabs->slab_size, PROT_READ | PROT_WRITE, MAP_SHARED, slabs->fd,
			      (off_t)(slabs->count * slabs->slab_size));

	if (bytes == MAP_FAILED)
		return NULL;
	if (mmap(bytes, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) == bytes)
		return bytes;
	munmap(bytes, slabs->slab_size);
	return NULL;
}

static bool cannot_enlarge(UNUSED struct area *area, UNUSED size_t size)
{
	return false;
}

static struct slab *describe_slab(struct engine *engine, uint8_t *bytes, uint64_t address)
{
	struct slab *slab = xmalloc(sizeof *slab);
	uint8_t *next = bytes + AREAS_OFFSET;

	*slab = (struct slab){ .engine = engine,
			       .bytes = bytes,
			       .address = address,
			       .shared = (struct shared_slab *)(bytes + ANCHOR_OFFSET),
			       .ring = bytes + RING_OFFSET };
	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		slab->areas[id] =
			(struct area){ next, engine->slabs.area_sizes[id], cannot_enlarge };
		next += slab->areas[id].size;
	}
	return slab;
}

static struct slab *add_slab(struct engine *engine, struct thread *borrowed)
{
	struct slabs *slabs = &engine->slabs;
	uint8_t *bytes = slabs->count < slabs->most ? map_in_tracer(slabs) : NULL;
	if (!bytes)
		return NULL;

	int64_t address = call_in_target(
		borrowed, (struct syscall_request){ SYS_mremap,
						    { slabs->last_page_address, 0,
						      slabs->slab_size + PAGE, MREMAP_MAYMOVE } });
	if (address < 0) {
		munmap(bytes, slabs->slab_size);
		return NULL;
	}
	slabs->last_page_address = address + slabs->slab_size;
	vector_push(slabs, describe_slab(engine, bytes, address));
	jump_note_layout(engine->space);
	return vector_last(slabs);
}

static struct slab *find_free_slab(struct engine *engine, struct thread *borrowed)
{
	VECTOR_EACH(slab, &engine->slabs)
		if (!(*slab)->thread && !(*slab)->is_abandoned)
			return *slab;
	return add_slab(engine, borrowed);
}

/* The target's pointer to what is ours at `bytes`. */
static void *as_seen_by_target(const struct slab *slab, const void *bytes)
{
	return (void *)(uintptr_t)(slab->address + ((const uint8_t *)bytes - slab->bytes));
}

static void furnish(struct slab *slab)
{
	struct shared_slab *shared = slab->shared;

	shared->anchor.self = (uintptr_t)as_seen_by_target(slab, shared);
	shared->anchor.entry = slab->engine->residence.at.entry;
	shared->commons = (struct commons *)(uintptr_t)slab->engine->slabs.commons_address;
	shared->ring = as_seen_by_target(slab, slab->ring);
	shared->pid = slab->thread->process->pid;
	shared->tid = slab->thread->tid;
	shared->is_timed = slab->engine->tracer->options->stats;
	for (enum area_id id = 0; id < AREA_COUNT; id++)
		shared->areas[id] =
			(struct area){ .bytes = as_seen_by_target(slab, slab->areas[id].bytes),
				       .size = slab->areas[id].size };
	table_set_chain_count(&slab->areas[AREA_DELTAS], DELTAS_CHAINS);
}

const char *slab_give(struct engine *engine, struct thread *thread)
{
	struct tracer *tracer = engine->tracer;
	struct slab *slab = find_free_slab(engine, thread);
	uint64_t mask;

	if (!slab && engine->slabs.count == engine->slabs.most && engine->slabs.most < MOST_SLABS)
		return refuse_for_limit(engine);
	if (!slab || !tracer->session || !thread_edit_registers(thread) ||
	    !thread_get_signal_mask(thread, &mask))
		return no_memory;

	uint64_t inherited = jump_get_anchor(&thread->registers);
	if (inherited && inherited != thread->anchor)
		return "the process has changed the GS register";
	if (!jump_set_anchor(&thread->registers, slab->address + ANCHOR_OFFSET))
		return no_memory;
	thread->anchor = slab->address + ANCHOR_OFFSET;
	if (!lifeline_add(&tracer->jumps->lifelines, (struct robust_list *)slab->bytes,
			  &slab->shared->anchor.lifeline))
		return "there are too many threads";
	if (!thread->variables)
		thread->variables = session_add_thread(tracer->session);
	if (!session_lend(thread->variables, &slab->shared->state, slab->areas)) {
		lifeline_cut(&tracer->jumps->lifelines, (struct robust_list *)slab->bytes);
		return "a thread's variables are too large for a slab";
	}

	slab->thread = thread;
	thread->slab = slab;
	furnish(slab);
	jump_note_signal_mask(thread, mask);
	return NULL;
}

/* Its call-outs fault, which takes the jumps out, unless there is memory where they look. */
static void report_lost_anchor(struct thread *thread)
{
	const struct registers *registers = thread->running ? NULL : thread_registers(thread);
	uint64_t anchor = registers ? jump_get_anchor(registers) : 0;
	uint32_t word;

	if (anchor && anchor != thread->anchor &&
	    thread->memory.read(thread, anchor, &word, sizeof word))
		tracer_notice(thread->tracer,
			      "a thread of pid %d has changed the GS register, and its hits since "
			      "then may be missing; -x engine=trap counts them",
			      thread->process->pid);
}

static struct slab *part_from(struct thread *thread)
{
	struct slab *slab = thread->slab;
	struct tracer *tracer = thread->tracer;

	if (tracer->session) {
		report_lost_anchor(thread);
		slab->shared->uses_deltas = false; /* it may have been killed in a firing */
		collect_deltas(slab, 0);
		collect_records(slab);
		session_play(tracer->session);
	}
	session_reclaim(thread->variables);
	stats_add_tally(&tracer->jumps->stats, slab->shared->tally);
	lifeline_cut(&tracer->jumps->lifelines, (struct robust_list *)slab->bytes);
	slab->thread = NULL;
	thread->slab = NULL;
	return slab;
}

void slab_take_back(struct thread *thread)
{
	struct slab *slab = part_from(thread);

	slab->is_abandoned =
		madvise(slab->bytes + PAGE, slab->engine->slabs.slab_size - PAGE, MADV_REMOVE) < 0;
	slab->shared->anchor.lifeline = FUTEX_OWNER_DIED;
	slab->records_taken = slab->hits_at_hand_over = 0;
	slab->is_muted = slab->is_wrecked = false;
}

void slab_abandon(struct thread *thread)
{
	part_from(thread)->is_abandoned = true;
}

void slabs_close(struct engine *engine)
{
	struct slabs *slabs = &engine->slabs;

	if (!slabs->inode)
		return;
	VECTOR_EACH(slab, slabs) {
		munmap((*slab)->bytes, slabs->slab_size);
		free(*slab);
	}
	vector_deinit(slabs);
	bell_destroy(slabs->bell);
	munmap(slabs->commons, PAGE);
	close(slabs->fd);
	*slabs = (struct slabs){ 0 };
}

void slabs_list_memory(const struct slabs *slabs, struct range_list *out)
{
	if (slabs->commons_address)
		vector_push(out, { slabs->commons_address, slabs->commons_address + PAGE });
	VECTOR_EACH(slab, slabs)
		vector_push(out, { (*slab)->address, (*slab)->address + slabs->slab_size + PAGE });
}

void slabs_mirror_globals(struct engine *engine)
{
	const struct session *session = engine->tracer->session;
	struct commons *commons = engine->slabs.commons;
	if (!commons || !session)
		return;

	const struct area *globals = session_globals(session);
	size_t used = program_catalog(engine->tracer->program)->scope_sizes[SCOPE_GLOBAL];
	size_t size = LESSER(LESSER(used, globals->size), sizeof commons->globals);
	if (size == 0 || memcmp(commons->globals, globals->bytes, size) == 0)
		return;
	__atomic_add_fetch(&commons->version, 1, __ATOMIC_SEQ_CST);
	memcpy(commons->globals, globals->bytes, size);
	__atomic_add_fetch(&commons->version, 1, __ATOMIC_SEQ_CST);
}

void slab_refresh(struct slab *slab)
{
	struct session *session = slab->engine->tracer->session;
	struct shared_slab *shared = slab->shared;

	shared->fires = process_is_traced(slab->thread->process) && !slab->is_muted &&
			!session_is_over(session);
	shared->may_load =
		!(slab->signal_mask & fitness_load_signals()) && !slab->engine->ignores_faults;
	shared->watched_signals = fitness_load_signals() | signal_bit(SIGTRAP);
	shared->blocked_signals = slab->signal_mask & shared->watched_signals;
	shared->watched = slab->engine->watched;
	if (session)
		shared->record_details = session_image(session)->record_details;
}

void slab_clear_deltas(struct slab *slab)
{
	struct area *deltas = &slab->areas[AREA_DELTAS];

	memset(deltas->bytes, 0, deltas->size);
	table_set_chain_count(deltas, DELTAS_CHAINS);
}

bool slab_has_stack(const struct slab *slab, uint64_t sp)
{
	return sp > slab->address && sp <= slab->address + ANCHOR_OFFSET;
}
