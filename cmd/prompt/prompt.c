/*
 * No process is traced between programs. Each program has a tracer of its own, which starts the
 * command afresh or attaches anew, so the target runs untouched while the user thinks.
 */
#include "cmd/prompt/prompt.h"

#include <ctype.h>

#include "base/text.h"
#include "cmd/prompt/commands.h"
#include "cmd/prompt/input.h"
#include "cmd/signals.h"

static const char greeting[] =
	"Type a D program, such as  syscall:::entry { @[probefunc] = count(); }\n"
	"Ctrl-C ends a run, Tab completes, :help explains and :quit leaves.\n";

void prompt_run(const struct prompt *prompt, struct console *console, struct script_source script,
		run_job *job, void *context)
{
	struct invocation one_script = *prompt->invocation;

	one_script.words.count = 0; /* an error is not the command line's */
	one_script.scripts.items = &script;
	one_script.scripts.count = 1;
	run_perform(&one_script, console, job, context);
}

/* Takes help, quit and exit as commands. The probe named exit can still be written proc:::exit. */
static const char *as_meant(const char *text)
{
	if (text_equal(text, "help"))
		return ":help";
	return text_equal(text, "quit") || text_equal(text, "exit") ? ":quit" : text;
}

static void obey(struct prompt *prompt, const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	text = as_meant(text);
	if (commands_recognise(text)) {
		console_report(prompt->console, commands_execute(prompt, text));
	} else if (*text) {
		buffer_truncate(&prompt->last_program, 0);
		buffer_append_text(&prompt->last_program, text);
		prompt_run(prompt, prompt->console, (struct script_source){ SCRIPT_BY_NAME, text },
			   run_trace, NULL);
	}
	sink_flush(&prompt->console->output);
	sink_flush(&prompt->console->messages);
}

int prompt_serve(struct invocation *invocation, struct console *console)
{
	struct prompt prompt = { .invocation = invocation, .console = console };
	struct input input;

	/* A flag that is wrong would fail every run, and cannot be taken back at the prompt. */
	if (console_report(console, invocation_check_settings(invocation)))
		return STATUS_FAILURE;
	signals_outlive_interrupts();
	input_open(&input, &prompt);
	if (invocation->scripts.count > 0)
		run_perform(invocation, console, run_trace, NULL);
	else if (input.is_terminal)
		buffer_append_text(&console->messages.pending, greeting);
	sink_flush(&console->messages);

	while (!prompt.is_over && !console->output.write_errno) {
		AUTO_FREE char *text = input_read(&input);

		if (!text)
			break;
		obey(&prompt, text);
	}
	input_close(&input);
	buffer_deinit(&prompt.last_program);
	return console->output.write_errno ? STATUS_FAILURE : STATUS_SUCCESS;
}
