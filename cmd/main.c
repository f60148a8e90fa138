/* udtrace: DTrace for your own processes. The flags pick a mode, and each mode is one function. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cmd/advice.h"
#include "cmd/flags.h"
#include "cmd/own_probes.h"
#include "cmd/pasted.h"
#include "cmd/prompt/prompt.h"
#include "cmd/script_help.h"
#include "cmd/signals.h"

static int usage_error(const struct invocation *invocation, struct console *console,
		       struct error *error)
{
	const char *name = console->log.program_name;
	bool is_misspelt = strstr(error->message, "did you mean");

	console_report(console, error);
	if (!is_misspelt)
		advice_give_on_flags(invocation, &console->log);
	flags_append_usage(&console->messages.pending, name);
	buffer_printf(&console->messages.pending,
		      "Try '%s --help' for the flags and some examples.\n", name);
	return STATUS_USAGE;
}

static int show_help(const struct invocation *invocation, struct console *console)
{
	const struct script_source *script = invocation->scripts.items;
	struct buffer *out = &console->output.pending;

	if (script && script->kind == SCRIPT_FILE && script_help_append(out, script->argument))
		buffer_printf(out, "\nThe flags are those that '%s --help' lists.\n",
			      console->log.program_name);
	else
		flags_append_help(out, console->log.program_name);
	return console_report(console, console_flush(console));
}

static int show_options(struct console *console)
{
	for (size_t i = 0; options_name(i); i++)
		buffer_printf(&console->output.pending, "%s\n", options_name(i));
	return console_report(console, console_flush(console));
}

static int show_version(const struct invocation *invocation, struct console *console)
{
	struct buffer *out = &console->output.pending;

	buffer_printf(out, "%s: udtrace %s, D 2.0\n", console->log.program_name, UDTRACE_VERSION);
	if (invocation->verbose)
		buffer_printf(out, "built by compiler version %s\n", __VERSION__);
	return console_report(console, console_flush(console));
}

/* The modes whose output -o redirects. */
static int trace_or_list(struct invocation *invocation, struct console *console)
{
	const char *path = invocation->output_path;
	bool has_program = invocation->scripts.count > 0;
	bool invites_prompt = !has_program && invocation->targets.count > 0 && isatty(STDIN_FILENO);

	if (path && console_report(console, console_redirect(console, path, O_APPEND)))
		return STATUS_FAILURE;
	if (invocation->mode == MODE_LIST)
		return run_perform(invocation, console, run_list, NULL);
	if (invocation->mode == MODE_PROMPT || invites_prompt)
		return prompt_serve(invocation, console);
	if (has_program)
		return run_perform(invocation, console, run_trace, NULL);
	console_report(console, error_create("no probes specified: give a program with -n or -s"));
	advice_give(invocation, 0, &console->log);
	return STATUS_FAILURE;
}

static int dispatch(struct invocation *invocation, struct console *console)
{
	switch (invocation->mode) {
	case MODE_HELP:
		return show_help(invocation, console);
	case MODE_OPTIONS:
		return show_options(console);
	case MODE_VERSION:
		return show_version(invocation, console);
	case MODE_HEADER:
		return run_perform(invocation, console, own_probes_write_header, NULL);
	case MODE_OBJECT:
		invocation->operands.count = 0; /* they name object files, which need no change */
		return run_perform(invocation, console, own_probes_write_object, NULL);
	default:
		return trace_or_list(invocation, console);
	}
}

int main(int argc, char **argv)
{
	static struct console console; /* signal handlers use it to the very end */
	struct invocation invocation = { 0 };

	console_init(&console, argc > 0 ? argv[0] : "udtrace");
	signals_init(&console);

	struct error *misuse = flags_parse(argc, argv, &invocation);
	int status = misuse ? usage_error(&invocation, &console, misuse)
			    : dispatch(&invocation, &console);

	if (status != STATUS_SUCCESS && console.has_reported_error && !console.output.write_errno)
		pasted_advise(argv, &invocation, &console.log);
	invocation_deinit(&invocation);
	console_deinit(&console);
	if (console.output.write_errno == EPIPE)
		signals_die_of(SIGPIPE);
	return status;
}
