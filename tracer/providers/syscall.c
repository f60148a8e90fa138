/*
 * The syscall provider. While one of its probes is enabled, threads stop at the entry and the
 * exit of every system call, but see control/filter.h. The names come from libseccomp's tables.
 */
#include <seccomp.h>

#include "base/error.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/firing/hit.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/syscall_types.h"

enum { CALL_NUMBERS = 512, LARGEST_ERRNO = 4095 };

struct syscall_probes {
	struct probe *by_number[CALL_NUMBERS][2]; /* entry, then return */
	struct probe_list all;
};

static void add_call(struct syscall_probes *probes, struct tracer *tracer, int number,
		     const char *name)
{
	struct arena *arena = &tracer->probes.arena;
	const char *function = arena_strdup(arena, name);

	for (int is_return = 0; is_return <= 1; is_return++) {
		struct probe_name full = { "syscall", "vmlinux", function,
					   is_return ? "return" : "entry" };
		struct probe *probe = probe_table_add(&tracer->probes, full, LAYER_SYSCALL);

		probe->signature = syscall_signature(arena, function, is_return);
		probes->by_number[number][is_return] = probe;
		vector_push(&probes->all, probe);
	}
}

static void *create(struct tracer *tracer)
{
	struct syscall_probes *probes = xcalloc(1, sizeof *probes);

	for (int number = 0; number < CALL_NUMBERS; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

		if (name)
			add_call(probes, tracer, number, name);
	}
	return probes;
}

static void destroy(void *state)
{
	struct syscall_probes *probes = state;

	vector_deinit(&probes->all);
	free(probes);
}

static struct error *match_probes(struct match *match)
{
	const struct syscall_probes *probes = match->state;
	size_t count_before = *match->count;

	TRY(match_enable_among(match, probes->all.items, probes->all.count));
	if (*match->count > count_before) {
		match->tracer->traces_syscalls = true;
		match_needs_target(match);
	}
	return NULL;
}

static const struct probe *probe_of(const struct syscall_probes *probes, struct tracer *tracer,
				    long number, bool is_return)
{
	if (number >= 0 && number < CALL_NUMBERS && probes->by_number[number][is_return])
		return probes->by_number[number][is_return];
	if (number >= 0)
		tracer_notice(tracer,
			      "system call %ld fires no probes: libseccomp has no name for it",
			      number);
	return NULL;
}

static void observe(void *state, struct tracer *tracer, const struct occurrence *occurrence)
{
	bool is_return = occurrence->kind == OCCURRENCE_SYSCALL_EXIT;

	if (!tracer->traces_syscalls ||
	    (!is_return && occurrence->kind != OCCURRENCE_SYSCALL_ENTRY))
		return;

	const struct probe *probe = probe_of(state, tracer, occurrence->syscall->number, is_return);
	bool failed = occurrence->result < 0 && occurrence->result >= -LARGEST_ERRNO;
	struct hit hit;

	hit_init(&hit, tracer, occurrence->thread);
	if (is_return) {
		occurrence->thread->last_errno = failed ? (int)-occurrence->result : 0;
		hit.values[0] = hit.values[1] = failed ? -1 : occurrence->result;
	} else {
		for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
			hit.values[i] = occurrence->syscall->arguments[i];
	}
	if (probe)
		hit_fire(&hit, probe);
}

/* One that has no name is wanted for the notice. */
static bool wants_syscall(const void *state, long number)
{
	const struct syscall_probes *probes = state;

	if (number < 0 || number >= CALL_NUMBERS || !probes->by_number[number][0])
		return true;
	return probes->by_number[number][0]->routines.count > 0 ||
	       probes->by_number[number][1]->routines.count > 0;
}

const struct provider syscall_provider = {
	.name = "syscall",
	.create = create,
	.destroy = destroy,
	.match = match_probes,
	.observe = observe,
	.wants_syscall = wants_syscall,
};
