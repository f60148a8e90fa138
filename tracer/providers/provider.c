#include "tracer/providers/provider.h"

#include "tracer/probe/probes.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/set.h"
#include "tracer/task/thread.h"

extern const struct provider dtrace_provider, libcall_provider, line_provider, objc_provider,
	pid_provider, plockstat_provider, proc_provider, profile_provider, syscall_provider,
	runtimes_provider, under_provider, usdt_provider, watch_provider;

/* Probes get their IDs in this order, and BEGIN has to be 1. */
const struct provider *const providers[] = {
	&dtrace_provider, &profile_provider, &syscall_provider,   &proc_provider,
	&pid_provider,    &usdt_provider,    &plockstat_provider, &objc_provider,
	&line_provider,   &libcall_provider, &runtimes_provider,  &under_provider,
	&watch_provider,
};

const size_t provider_count = COUNT_OF(providers);

void providers_create(struct probes *probes)
{
	probes->provider_states = xcalloc(provider_count, sizeof(void *));
	for (size_t i = 0; i < provider_count; i++)
		if (providers[i]->create)
			probes->provider_states[i] = providers[i]->create(probes);
}

void providers_destroy(struct probes *probes)
{
	for (size_t i = 0; i < provider_count; i++)
		if (providers[i]->destroy)
			providers[i]->destroy(probes->provider_states[i]);
	free(probes->provider_states);
}

void *provider_state(const struct probes *probes, const struct provider *provider)
{
	size_t row = 0;

	while (providers[row] != provider)
		row++;
	return probes->provider_states[row];
}

void providers_observe(struct probes *probes, const struct occurrence *occurrence)
{
	if (occurrence->thread && !process_is_traced(occurrence->thread->process))
		return;
	for (size_t i = 0; i < provider_count; i++)
		if (providers[i]->observe)
			providers[i]->observe(probes->provider_states[i], probes, occurrence);
}

void providers_list_syscalls(const struct probes *probes, const struct provider *but,
			     struct syscall_set *out)
{
	for (size_t i = 0; i < provider_count; i++)
		for (long number = 0; providers[i]->wants_syscall && number < SYSCALL_SET_SIZE;
		     number++)
			if (providers[i] != but &&
			    providers[i]->wants_syscall(probes->provider_states[i], number))
				syscall_set_add(out, number);
}
