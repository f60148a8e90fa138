/* The tracer's life, from its first target to its last. run.c has the part in between. */
#include "tracer/run/tracer.h"

#include "arch/arch.h"
#include "base/error.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/os/kernel.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/run/attach.h"
#include "tracer/run/core.h"
#include "tracer/run/launch.h"
#include "tracer/run/release.h"
#include "tracer/run/search/search.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"

/* Each process takes a descriptor, and so does each file. */
static void raise_file_limit(struct rlimit *before)
{
	getrlimit(RLIMIT_NOFILE, before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before->rlim_max, before->rlim_max });
}

struct error *tracer_create(const struct options *options, const struct log *log,
			    struct tracer **out)
{
	TRY(kernel_check(log));

	struct tracer *tracer = xmalloc(sizeof *tracer);
	*tracer = (struct tracer){ .options = options, .log = log };
	struct error *error = layers_init(tracer);
	if (error) {
		free(tracer);
		return error;
	}
	raise_file_limit(&tracer->file_limit);
	*out = tracer;
	return NULL;
}

static void note_target(struct tracer *tracer, pid_t pid)
{
	if (!tracer->probes.target)
		tracer->probes.target = pid;
}

struct error *tracer_launch(struct tracer *tracer, const struct command *command, pid_t *pid)
{
	TRY(launch_command(tracer, command, pid));
	note_target(tracer, *pid);
	return NULL;
}

struct error *tracer_take_target(struct tracer *tracer, pid_t pid, enum attach_time time)
{
	if (!tasks_find_process(&tracer->tasks, pid))
		TRY(attach_process(tracer, pid, ROLE_ATTACHED, time));

	struct process *process = tasks_find_process(&tracer->tasks, pid);
	if (process->role != ROLE_COMMAND)
		process->role = ROLE_ATTACHED;
	note_target(tracer, pid);
	return NULL;
}

struct error *tracer_attach(struct tracer *tracer, pid_t pid)
{
	return tracer_take_target(tracer, pid, ATTACH_WHEN_READY);
}

const struct probe_table *tracer_probes(const struct tracer *tracer)
{
	return &tracer->probes.table;
}

struct symbol_id_namer tracer_symbol_id_namer(struct tracer *tracer)
{
	return (struct symbol_id_namer){ symbol_ids_name, symbol_ids_sources,
					 tracer->probes.symbol_ids };
}

struct target_view tracer_target(struct tracer *tracer)
{
	return source_target(tracer->probes.source);
}

void tracer_describe_probe(struct tracer *tracer, struct probe *probe)
{
	source_describe_probe(tracer->probes.source, probe);
}

bool tracer_command_status(const struct tracer *tracer, int *status)
{
	*status = tracer->first_command.status;
	return tracer->first_command.has_ended;
}

/*
 * The thread that was being handled is either on a trap, with its pc put back, or safely past one.
 * So it only needs to be brought to an interrupt stop, like the others.
 */
void tracer_abandon(struct tracer *tracer)
{
	probes_set_session(&tracer->probes, NULL);
	tracer->probes.matching.is_done = false;
	wait_end_exclusive(&tracer->tasks);
	MAP_EACH(entry, &tracer->tasks.threads) {
		struct thread *thread = entry->value;

		if (thread->process && thread->status.state == THREAD_STOPPED) {
			thread_interrupt(thread);
			thread_resume(thread);
		}
	}
	release_all(tracer);
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	release_all(tracer);
	setrlimit(RLIMIT_NOFILE, &tracer->file_limit);
	search_destroy(tracer->search);
	layers_deinit(tracer);
	free(tracer);
}
