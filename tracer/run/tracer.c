/* The tracer's life, from its first target to its last. run.c has the part in between. */
#include "tracer/run/tracer.h"

#include "arch/arch.h"
#include "base/error.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/image/image.h"
#include "tracer/os/kernel.h"
#include "tracer/probe/provider.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/run/attach.h"
#include "tracer/run/core.h"
#include "tracer/run/launch.h"
#include "tracer/run/release.h"
#include "tracer/run/search/search.h"
#include "tracer/task/thread.h"

/* Each process takes a descriptor, and so does each file. */
static void raise_file_limit(struct rlimit *before)
{
	getrlimit(RLIMIT_NOFILE, before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before->rlim_max, before->rlim_max });
}

/* No process is served meanwhile, and one that we did not start has other things to do. */
static bool may_wait_for_server(void *context, uint64_t waited_ns)
{
	const struct tracer *tracer = context;

	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->threads.count && !process_dies_with_tracer(*process) &&
		    waited_ns >= NS_PER_SECOND)
			return false;
	return !tracer->stop_requested;
}

struct error *tracer_create(const struct options *options, const struct log *log,
			    struct tracer **out)
{
	struct timers timers;

	TRY(kernel_check(log));
	TRY(timers_init(&timers));

	struct tracer *tracer = xmalloc(sizeof *tracer);
	*tracer = (struct tracer){
		.options = options,
		.log = log,
		.timers = timers,
		.symbol_ids = symbol_ids_create(tracer),
		.jumps = jumps_create(),
		.source = source_create(tracer),
	};
	tracer->debuginfod =
		(struct debuginfod){ .may_wait = may_wait_for_server, .context = tracer };
	raise_file_limit(&tracer->file_limit);
	providers_create(tracer);
	*out = tracer;
	return NULL;
}

static void note_target(struct tracer *tracer, pid_t pid)
{
	tracer->has_targets = true;
	if (!tracer->target)
		tracer->target = pid;
}

struct error *tracer_launch(struct tracer *tracer, const struct command *command, pid_t *pid)
{
	TRY(launch_command(tracer, command, pid));
	note_target(tracer, *pid);
	return NULL;
}

struct error *tracer_take_target(struct tracer *tracer, pid_t pid, enum attach_time time)
{
	if (!tracer_find_process(tracer, pid))
		TRY(attach_process(tracer, pid, ROLE_ATTACHED, time));

	struct process *process = tracer_find_process(tracer, pid);
	if (process->role != ROLE_COMMAND)
		process->role = ROLE_ATTACHED;
	note_target(tracer, pid);
	return NULL;
}

struct error *tracer_attach(struct tracer *tracer, pid_t pid)
{
	return tracer_take_target(tracer, pid, ATTACH_WHEN_READY);
}

bool tracer_follows_children(const struct tracer *tracer)
{
	return tracer->options->follow || tracer->open_ended;
}

struct process *tracer_find_process(const struct tracer *tracer, pid_t pid)
{
	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->pid == pid)
			return *process;
	return NULL;
}

const struct probe_table *tracer_probes(const struct tracer *tracer)
{
	return &tracer->probes;
}

struct symbol_id_namer tracer_symbol_id_namer(struct tracer *tracer)
{
	return (struct symbol_id_namer){ symbol_ids_name, symbol_ids_sources, tracer->symbol_ids };
}

struct target_view tracer_target(struct tracer *tracer)
{
	return source_target(tracer->source);
}

void tracer_describe_probe(struct tracer *tracer, struct probe *probe)
{
	source_describe_probe(tracer->source, probe);
}

void tracer_fail(struct tracer *tracer, struct error *error)
{
	if (tracer->failure)
		error_free(error);
	else
		tracer->failure = error;
}

bool tracer_command_status(const struct tracer *tracer, int *status)
{
	*status = tracer->command_status;
	return tracer->command_ended;
}

/* The thread that was being handled is at a trap with its pc put back, or safely past one. */
void tracer_abandon(struct tracer *tracer)
{
	tracer->session = NULL;
	tracer->matched = false;
	tracer->exclusive_thread = NULL;
	MAP_EACH(entry, &tracer->threads) {
		struct thread *thread = entry->value;

		if (thread->process && !thread->parked && thread_is_stopped(thread)) {
			thread_interrupt(thread);
			thread_resume(thread);
		}
	}
	release_all(tracer);
}

static void forget_program(struct tracer *tracer)
{
	for (size_t i = 0; tracer->matches && i < program_clause_count(tracer->program); i++)
		vector_deinit(&tracer->matches[i]);
	free(tracer->matches);
	map_deinit(&tracer->probes_by_key);
	map_deinit(&tracer->probe_fields);
	probe_table_deinit(&tracer->probes);
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	release_all(tracer);
	while (tracer->threads.count)
		thread_destroy(map_next(&tracer->threads, NULL)->value);
	map_deinit(&tracer->threads);
	vector_deinit(&tracer->processes);
	vector_deinit(&tracer->reporters);

	setrlimit(RLIMIT_NOFILE, &tracer->file_limit);
	search_destroy(tracer->search);
	providers_destroy(tracer);
	jumps_destroy(tracer->jumps);
	symbol_ids_destroy(tracer->symbol_ids);
	stacks_deinit(&tracer->stacks);
	source_destroy(tracer->source);
	notices_sum_up(tracer);
	notices_deinit(&tracer->notices);
	buffer_deinit(&tracer->journal.text);
	forget_program(tracer);
	VECTOR_EACH(image, &tracer->images)
		image_destroy(*image);
	vector_deinit(&tracer->images);
	timers_deinit(&tracer->timers);
	error_free(tracer->failure);
	free(tracer);
}
