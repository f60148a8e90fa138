/*
 * The order of work is DTrace's. Targets are taken before scripts are parsed, for the value of
 * $target. Pragmas take effect as the scripts are parsed, and so override the flags.
 */
#include "cmd/run.h"

#include <ctype.h>
#include <sys/wait.h>

#include "arch/arch.h"
#include "base/error.h"
#include "cmd/advice.h"
#include "cmd/report.h"
#include "cmd/signals.h"
#include "cmd/targets.h"

enum { STATUS_OF_SIGNAL_0 = 128 }; /* as in a shell */

/* The compiler knows nothing of the CPU, so it is told what R_PC and the like stand for. */
static void name_registers(struct run *run)
{
	for (const struct register_name *known = register_names; known->name; known++)
		vector_push(&run->register_constants, { known->name, known->index });
	vector_push(&run->register_constants, { 0 });
}

/* A script may come from a pipe or a terminal, and no target should stand still meanwhile. */
static struct error *load_scripts(struct run *run)
{
	VECTOR_EACH(script, &run->invocation->scripts) {
		struct source *text = NULL;

		TRY(script_load(&run->arena, &run->options, script, &text));
		vector_push(&run->texts, text);
	}
	return NULL;
}

static struct error *parse_scripts(struct run *run)
{
	const struct invocation *invocation = run->invocation;

	name_registers(run);
	run->program = program_create(&(struct program_setting){
		.options = &run->options,
		.log = &run->console->log,
		.target = run->target,
		.operands = invocation->operands.items,
		.operand_count = invocation->operands.count,
		.registers = run->register_constants.items,
		.view = run->tracer ? tracer_target(run->tracer) : (struct target_view){ 0 },
	});
	for (size_t i = 0; i < run->texts.count; i++)
		TRY(program_parse_loaded(run->program, invocation->scripts.items[i].kind,
					 run->texts.items[i]));
	return NULL;
}

static struct error *set_up(struct run *run)
{
	TRY(invocation_options(run->invocation, &run->options));
	TRY(load_scripts(run));
	TRY(tracer_create(&run->options, &run->console->log, &run->tracer));
	signals_guard(run->tracer);
	TRY(targets_take(run->invocation, &run->options, &run->console->log, run->tracer,
			 &run->target));

	signals_set_impatient(true);
	struct error *error = parse_scripts(run);
	signals_set_impatient(false);
	return error;
}

/* The tracer may still hold processes, and no handler may reach it while it is being freed. */
static void destroy_tracer(struct tracer *tracer)
{
	sigset_t all, before;

	sigfillset(&all);
	sigdelset(&all, TIMERS_SIGNAL);
	sigprocmask(SIG_BLOCK, &all, &before);
	signals_guard(NULL);
	tracer_destroy(tracer);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void tear_down(struct run *run)
{
	if (run->session)
		session_destroy(run->session);
	if (run->tracer)
		destroy_tracer(run->tracer);
	if (run->program)
		program_destroy(run->program);
	vector_deinit(&run->register_constants);
	vector_deinit(&run->texts);
	arena_deinit(&run->arena);
	options_deinit(&run->options);
}

/*
 * A script that takes an operand and lacks its $target has most likely been given the command as
 * that.
 */
static size_t first_stray_operand(const struct run *run)
{
	const struct invocation *invocation = run->invocation;

	for (size_t i = 0; i < program_clause_count(run->program); i++)
		if (text_equal(program_clause(run->program, i)->description.provider, "pid0") &&
		    invocation->operands.count > 0 &&
		    !isdigit((unsigned char)*invocation->operands.items[0]))
			return 0;
	return program_first_stray_operand(run->program);
}

int run_perform(const struct invocation *invocation, struct console *console, run_job *job,
		void *context)
{
	struct run run = { .invocation = invocation, .console = console };
	struct error *error = set_up(&run);
	size_t first_stray = error ? SIZE_MAX : first_stray_operand(&run);

	if (!error)
		error = job(&run, context);
	tear_down(&run);
	signals_die_if_killed();
	if (!error)
		error = console_flush(console);
	if (!error)
		return run.status;
	console_report(console, error);
	if (!run.session && !console->output.write_errno)
		advice_give(invocation, first_stray, &console->log);
	return STATUS_FAILURE;
}

static int exit_status(const struct run *run)
{
	int status = session_exit_status(run->session);

	if (status || !run->options.exitstatus || !tracer_command_status(run->tracer, &status))
		return status;
	return WIFSIGNALED(status) ? STATUS_OF_SIGNAL_0 + WTERMSIG(status) : WEXITSTATUS(status);
}

static struct error *enable_and_trace(struct run *run)
{
	struct session_setting setting = {
		.program = run->program,
		.options = &run->options,
		.probes = tracer_probes(run->tracer),
		.namer = tracer_symbol_id_namer(run->tracer),
		.output = &run->console->output,
		.log = &run->console->log,
	};

	TRY(error_wrap(session_create(&setting, &run->session), "could not enable tracing"));
	TRY(console_suit_format(run->console, run->options.oformat));
	TRY(tracer_run(run->tracer, run->session));
	TRY(session_finish(run->session));
	run->status = exit_status(run);
	return NULL;
}

struct error *run_trace(struct run *run, UNUSED void *context)
{
	const struct invocation *invocation = run->invocation;

	TRY(tracer_match(run->tracer, run->program, MATCH_TO_ENABLE));
	if (run->options.verbose)
		TRY(report_bytecode(run));
	if (invocation->verbose)
		report_stability(run);
	if (invocation->compile_only)
		return NULL;
	if (!run->options.quiet)
		report_matches(run);
	if (program_clause_count(run->program) == 0 && !run->options.zdefs)
		return error_create("no probes matched");
	return enable_and_trace(run);
}

struct error *run_list(struct run *run, UNUSED void *context)
{
	static const struct script_source everything = { SCRIPT_BY_NAME, ":::" };

	if (run->invocation->scripts.count == 0) {
		run->options.argref = true;
		TRY(program_parse(run->program, &everything));
	}
	TRY(tracer_match(run->tracer, run->program, MATCH_TO_LIST));
	if (run->options.verbose)
		TRY(report_bytecode(run));
	if (!run->invocation->compile_only)
		report_probes(run);
	return NULL;
}
