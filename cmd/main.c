/* udtrace: DTrace for your own processes. The flags pick a mode, and each mode is one function. */
#include <errno.h>
#include <fcntl.h>

#include "base/error.h"
#include "cmd/flags.h"
#include "cmd/run.h"
#include "cmd/signals.h"

static int usage_error(struct console *console, struct error *error)
{
	const char *name = console->log.program_name;

	console_report(console, error);
	flags_append_usage(&console->messages.pending, name);
	buffer_printf(&console->messages.pending,
		      "Try '%s --help' for the flags and some examples.\n", name);
	return STATUS_USAGE;
}

static int show_help(struct console *console)
{
	flags_append_help(&console->output.pending, console->log.program_name);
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

static struct error *open_output(const struct invocation *invocation, struct console *console)
{
	return invocation->output_path
		       ? console_redirect(console, invocation->output_path, O_APPEND)
		       : NULL;
}

static int perform(const struct invocation *invocation, struct console *console, run_job *job)
{
	int status = console_report(console, open_output(invocation, console));

	return status ? status : run_perform(invocation, console, job, NULL);
}

static int dispatch(struct invocation *invocation, struct console *console)
{
	switch (invocation->mode) {
	case MODE_HELP:
		return show_help(console);
	case MODE_VERSION:
		return show_version(invocation, console);
	case MODE_LIST:
		return perform(invocation, console, run_list);
	default:
		break;
	}
	if (invocation->scripts.count == 0)
		return console_report(
			console, error_create("no probes specified: give a program with -n or -s"));
	return perform(invocation, console, run_trace);
}

int main(int argc, char **argv)
{
	static struct console console; /* signal handlers use it to the very end */
	struct invocation invocation = { 0 };

	console_init(&console, argc > 0 ? argv[0] : "udtrace");
	signals_init(&console);

	struct error *misuse = flags_parse(argc, argv, &invocation);
	int status = misuse ? usage_error(&console, misuse) : dispatch(&invocation, &console);

	invocation_deinit(&invocation);
	console_deinit(&console);
	if (console.output.write_errno == EPIPE)
		signals_die_of(SIGPIPE);
	return status;
}
