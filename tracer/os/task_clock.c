/*
 * The clock is the software event PERF_COUNT_SW_TASK_CLOCK: a timer that runs only while its thread
 * is on a CPU. Each time it expires, the kernel appends a record to the ring:
 *
 *	header | period | CPU time | ABI | registers... | STACK_BYTES | stack... | valid bytes
 *
 * Such a timer first expires after a whole period, and cannot be given a phase. It would never see
 * a thread that lives for less, and would miss the end of each other one. So the first periods of a
 * new thread are sampled by openers: timers that expire once, at a phase that differs by thread.
 *
 *	CPU time	0       1       2       3       4       5       6
 *	openers		  x       x       x       x
 *	periodic timer	        -       -       -       ?       x       x
 *
 * The sample at the handover counts for half of the phases, which makes the change even on average.
 */
#include "tracer/os/task_clock.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/sample.h"
#include "base/alloc.h"
#include "tracer/os/descriptors.h"

enum { STACK_BYTES = 31 << 10, RING_BYTES = 512 << 10, MOST_CLOCKS = 64, OPENERS = 4 };

struct task_clock {
	int fd;
	struct perf_event_mmap_page *control; /* the ring follows this page */
	int openers[OPENERS];                 /* they write to the same ring */
	size_t opener_count;
	uint64_t period_ns, phase_ns;
	uint64_t periods_accounted;
	bool hides_kernel;
	uint64_t record[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* a copy of the latest */
};

struct sample_record {
	struct perf_event_header header;
	uint64_t period_ns, cpu_ns; /* of the timer that wrote it */
	uint64_t abi;
	uint64_t registers[];
};

struct loss_record {
	struct perf_event_header header;
	uint64_t id, count;
};

static size_t mapping_bytes(void)
{
	return (size_t)sysconf(_SC_PAGESIZE) + RING_BYTES;
}

/*
 * The rings count as locked memory of the user, and io_uring checks that same total against
 * RLIMIT_MEMLOCK. Half of the limit is left, so that the target's own calls do not start to fail.
 */
size_t task_clock_allowance(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return LESSER(limit.rlim_cur / 2 / mapping_bytes(), (rlim_t)MOST_CLOCKS);
}

/* The timer does not run yet. */
static int open_event(pid_t tid, uint64_t period_ns, bool hides_kernel)
{
	struct perf_event_attr event = {
		.size = sizeof event,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = period_ns,
		.disabled = true,
		.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = sample_register_mask,
		.sample_stack_user = STACK_BYTES,
		.exclude_kernel = hides_kernel,
	};

	return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

struct task_clock *task_clock_open(pid_t tid, uint64_t period_ns)
{
	int fd = open_event(tid, period_ns, false);
	bool hides_kernel = fd < 0;

	if (hides_kernel)
		fd = open_event(tid, period_ns, true);
	if (fd < 0)
		return NULL;

	void *ring = descriptor_may_be_kept(fd) ? mmap(NULL, mapping_bytes(),
						       PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
						: MAP_FAILED;
	if (ring == MAP_FAILED) {
		close(fd);
		return NULL;
	}

	struct task_clock *clock = xcalloc(1, sizeof *clock);
	clock->fd = fd;
	clock->control = ring;
	clock->period_ns = period_ns;
	clock->hides_kernel = hides_kernel;
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	return clock;
}

static bool add_opener(struct task_clock *clock, pid_t tid, uint64_t due_ns)
{
	int fd = open_event(tid, due_ns, clock->hides_kernel);

	if (fd < 0)
		return false;
	clock->openers[clock->opener_count++] = fd;
	return descriptor_may_be_kept(fd) && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, clock->fd) == 0 &&
	       ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

static void close_openers(struct task_clock *clock)
{
	while (clock->opener_count > 0)
		close(clock->openers[--clock->opener_count]);
}

void task_clock_set_phase(struct task_clock *clock, pid_t tid, uint64_t phase_ns)
{
	for (size_t i = 0; i < OPENERS; i++) {
		if (!add_opener(clock, tid, phase_ns + i * clock->period_ns)) {
			close_openers(clock);
			return;
		}
	}
	clock->phase_ns = phase_ns;
}

void task_clock_close(struct task_clock *clock)
{
	close_openers(clock);
	munmap(clock->control, mapping_bytes());
	close(clock->fd);
	free(clock);
}

/* A record can wrap round the ring's end, but not within its header. NULL if the ring is empty. */
static const struct perf_event_header *take_record(struct task_clock *clock)
{
	struct perf_event_mmap_page *control = clock->control;
	const char *ring = (const char *)control + control->data_offset;
	size_t offset = control->data_tail % RING_BYTES;

	if (control->data_tail == __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE))
		return NULL;

	size_t size = ((const struct perf_event_header *)(ring + offset))->size;
	size_t before_end = LESSER(size, RING_BYTES - offset);
	memcpy(clock->record, ring + offset, before_end);
	memcpy((char *)clock->record + before_end, ring, size - before_end);
	__atomic_store_n(&control->data_tail, control->data_tail + size, __ATOMIC_RELEASE);
	return (const struct perf_event_header *)clock->record;
}

bool task_clock_is_unused(const struct task_clock *clock)
{
	return __atomic_load_n(&clock->control->data_head, __ATOMIC_ACQUIRE) == 0;
}

bool task_clock_hides_kernel(const struct task_clock *clock)
{
	return clock->hides_kernel;
}

static bool counts_handover(const struct task_clock *clock)
{
	return clock->phase_ns < clock->period_ns / 2;
}

/* How many samples should count by this time. */
static uint64_t periods_due(const struct task_clock *clock, uint64_t cpu_ns)
{
	uint64_t whole = cpu_ns / clock->period_ns;

	if (!clock->phase_ns)
		return whole;
	return whole + (whole < OPENERS ? cpu_ns % clock->period_ns >= clock->phase_ns
					: counts_handover(clock));
}

/*
 * Whether a sample counts. An opener that expires in the kernel, where we may not sample, tries
 * again later, and that sample is then not at its phase.
 */
static bool counts(const struct task_clock *clock, const struct sample_record *sample)
{
	if (sample->abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	if (sample->period_ns != clock->period_ns)
		return sample->cpu_ns < 2 * sample->period_ns;

	uint64_t expiry = (sample->cpu_ns + clock->period_ns / 2) / clock->period_ns;
	return !clock->phase_ns || expiry + counts_handover(clock) > OPENERS;
}

static void parse_sample(const struct sample_record *sample, struct clock_sample *out)
{
	const uint64_t *stack = sample->registers + __builtin_popcountll(sample_register_mask);
	uint64_t room = stack[0];

	out->in_kernel =
		(sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	out->registers = sample->registers;
	out->stack = (const uint8_t *)(stack + 1);
	out->stack_size = room ? stack[1 + room / sizeof *stack] : 0;
}

bool task_clock_next(struct task_clock *clock, struct clock_sample *out)
{
	out->periods = 1;
	for (const struct perf_event_header *header; (header = take_record(clock));) {
		const struct sample_record *sample = (const void *)header;

		if (header->type == PERF_RECORD_LOST) {
			out->periods += ((const struct loss_record *)header)->count;
		} else if (header->type == PERF_RECORD_SAMPLE && counts(clock, sample)) {
			parse_sample(sample, out);
			clock->periods_accounted += out->periods;
			return true;
		}
	}
	return false;
}

uint64_t task_clock_claim_hidden(struct task_clock *clock, uint64_t most)
{
	uint64_t cpu_ns;

	if (!clock->hides_kernel || read(clock->fd, &cpu_ns, sizeof cpu_ns) != sizeof cpu_ns)
		return 0;

	uint64_t periods = GREATER(periods_due(clock, cpu_ns), clock->periods_accounted);
	uint64_t claimed = LESSER(periods - clock->periods_accounted, most);
	clock->periods_accounted += claimed;
	return claimed;
}
