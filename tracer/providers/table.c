#include "tracer/probe/provider.h"

#include "tracer/run/core.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

extern const struct provider dtrace_provider, libcall_provider, line_provider, objc_provider,
	pid_provider, plockstat_provider, proc_provider, profile_provider, syscall_provider,
	usdt_provider;

/* Probes get their IDs in this order, and BEGIN has to be 1. */
const struct provider *const providers[] = {
	&dtrace_provider, &profile_provider,   &syscall_provider, &proc_provider, &pid_provider,
	&usdt_provider,   &plockstat_provider, &objc_provider,    &line_provider, &libcall_provider,
};

const size_t provider_count = COUNT_OF(providers);

void providers_create(struct tracer *tracer)
{
	tracer->provider_states = xcalloc(provider_count, sizeof(void *));
	for (size_t i = 0; i < provider_count; i++)
		if (providers[i]->create)
			tracer->provider_states[i] = providers[i]->create(tracer);
}

void providers_destroy(struct tracer *tracer)
{
	for (size_t i = 0; i < provider_count; i++)
		if (providers[i]->destroy)
			providers[i]->destroy(tracer->provider_states[i]);
	free(tracer->provider_states);
}

void providers_observe(struct tracer *tracer, struct occurrence occurrence)
{
	if (occurrence.thread && !process_is_traced(occurrence.thread->process))
		return;
	for (size_t i = 0; i < provider_count; i++)
		if (providers[i]->observe)
			providers[i]->observe(tracer->provider_states[i], tracer, &occurrence);
}

bool providers_want_syscall(const struct tracer *tracer, long number)
{
	for (size_t i = 0; i < provider_count; i++)
		if (providers[i]->wants_syscall &&
		    providers[i]->wants_syscall(tracer->provider_states[i], number))
			return true;
	return false;
}
