#include "tracer/probe/watch_call.h"

#include <inttypes.h>

#include "base/error.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/watches.h"

static void remove_watches(const struct thread *thread, uint64_t address)
{
	const struct probe_space *space = probe_space(thread_space(thread));

	for (enum watch_kind kind = 0; kind < WATCH_KINDS; kind++)
		watches_remove(thread->process->vm, space->watch_call_probes[kind], address);
}

static struct error *add_watches(const struct thread *thread, uint64_t address, uint64_t size)
{
	struct probe *const *probes = probe_space(thread_space(thread))->watch_call_probes;
	struct range range = { address, address + size };
	uint8_t byte;

	if (!probes[WATCH_WRITE] && !probes[WATCH_ACCESS])
		return error_create("no clause would fire; add one for watch$target:::write or "
				    "watch$target:::access");
	if (range.end <= range.start || !vm_read(thread->process->vm, range.start, &byte, 1))
		return error_create("the process has no %" PRIu64 " bytes at %#" PRIx64, size,
				    address);
	for (enum watch_kind kind = 0; kind < WATCH_KINDS; kind++) {
		struct watch watch = { .range = range, .kind = kind, .owner = probes[kind] };

		if (probes[kind])
			TRY(watches_add(thread->process->vm, watch));
	}
	return NULL;
}

bool watch_call_begin(struct firing *firing, uint64_t address, uint64_t size)
{
	const struct hit *hit = hit_of(firing);
	const struct thread *thread = hit_subject(hit);

	hit->probes->has_called_watch = true;
	if (!thread) {
		notice(hit->probes->notices, "watch() has no effect: there is no process");
		return false;
	}
	remove_watches(thread, address);

	AUTO_ERROR struct error *error = add_watches(thread, address, size);
	if (error) {
		remove_watches(thread, address);
		notice(hit->probes->notices, "watch() has no effect: %s", error->message);
	}
	return !error;
}

void watch_call_end(struct firing *firing, uint64_t address)
{
	const struct thread *thread = hit_subject(hit_of(firing));

	if (thread)
		remove_watches(thread, address);
}
