#include "cmd/prompt/commands.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"
#include "cmd/prompt/help.h"
#include "cmd/prompt/outline.h"
#include "cmd/prompt/prompt.h"

enum { MOST_DISASSEMBLED = 8 };

static const char blanks[] = " \t\r";

static struct error *help(struct prompt *prompt, const char *topic)
{
	return help_append(&prompt->console->messages.pending, topic);
}

static struct error *list(struct prompt *prompt, const char *description)
{
	if (!*description)
		description = prompt->invocation->targets.count ? "pid$target:a.out::entry" : ":::";
	prompt_run(prompt, prompt->console, (struct script_source){ SCRIPT_BY_NAME, description },
		   run_list, NULL);
	return NULL;
}

static struct error *disassemble_matches(struct run *run, UNUSED void *context)
{
	struct sink *output = &run->console->output;

	TRY(tracer_match(run->tracer, run->program, MATCH_TO_ENABLE));

	const struct probe_list *probes = tracer_matches(run->tracer, 0);
	if (probes->count > MOST_DISASSEMBLED)
		return error_create("that matches %zu functions; :list shows them", probes->count);
	VECTOR_EACH(probe, probes) {
		AUTO_BUFFER struct buffer text = { 0 };

		if (probes->count > 1)
			buffer_printf(&text, "%s`%s:\n", (*probe)->name.module,
				      (*probe)->name.function);
		TRY(tracer_disassemble(run->tracer, *probe, &text));
		text_append_escaped(&output->pending, text.bytes, text.length);
	}
	return NULL;
}

/* FUNCTION, MODULE:FUNCTION, or MODULE`FUNCTION as stacks spell it. */
static struct error *disassemble(struct prompt *prompt, const char *name)
{
	size_t module_length = *name == '"' ? strlen(name) : strcspn(name, ":`");
	const char *function = name[module_length] ? name + module_length + 1 : name;
	AUTO_FREE char *description =
		xasprintf("pid$target:%.*s:%s:entry", function == name ? 0 : (int)module_length,
			  name, function);

	if (prompt->invocation->targets.count == 0)
		return error_create(":disasm needs a target: start the prompt with -c or -p");
	prompt_run(prompt, prompt->console, (struct script_source){ SCRIPT_BY_NAME, description },
		   disassemble_matches, NULL);
	return NULL;
}

static struct error *set(struct prompt *prompt, const char *assignment)
{
	struct invocation *invocation = prompt->invocation;

	if (!*assignment) {
		VECTOR_EACH(setting, &invocation->settings)
			buffer_printf(&prompt->console->messages.pending, "%s\n",
				      setting->assignment);
		return NULL;
	}
	vector_push(&invocation->settings,
		    { "option", arena_strdup(&invocation->arena, assignment) });

	struct error *error = invocation_check_settings(invocation);
	if (error)
		invocation->settings.count--;
	return error;
}

static struct error *load(struct prompt *prompt, const char *path)
{
	prompt_run(prompt, prompt->console, (struct script_source){ SCRIPT_FILE, path }, run_trace,
		   NULL);
	return NULL;
}

/* Some options, such as those of the preprocessor, cannot be set by a script. */
static void append_pragma(struct buffer *out, const char *assignment)
{
	struct options scratch;

	options_init(&scratch);

	AUTO_ERROR struct error *refusal = options_assign(&scratch, assignment, OPTION_FROM_PRAGMA);
	if (!refusal && !strpbrk(assignment, blanks))
		buffer_printf(out, "#pragma D option %s\n", assignment);
	options_deinit(&scratch);
}

/*
 * A typed program may end with a bare description, but a script may not, so that gets an empty
 * body.
 */
static void append_program(struct buffer *out, const char *program)
{
	buffer_printf(out, "\n%s\n%s", program,
		      strchr("};", outline_of(program).last) ? "" : "{}\n");
}

static struct error *save(struct prompt *prompt, const char *path)
{
	struct sink file;

	if (prompt->last_program.length == 0)
		return error_create("there is nothing to save until you have typed a program");

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0777);
	if (fd < 0)
		return error_from_errno("failed to open %s", path);
	sink_init(&file, fd);
	buffer_append_text(&file.pending, "#!/usr/bin/env -S udtrace -s\n");
	VECTOR_EACH(setting, &prompt->invocation->settings)
		append_pragma(&file.pending, setting->assignment);
	append_program(&file.pending, buffer_text(&prompt->last_program));
	sink_flush(&file);
	sink_deinit(&file);
	errno = file.write_errno;
	return errno ? error_from_errno("failed to write %s", path) : NULL;
}

static struct error *quit(struct prompt *prompt, UNUSED const char *argument)
{
	prompt->is_over = true;
	return NULL;
}

const struct prompt_command prompt_commands[] = {
	{ "help", "[TOPIC]", "explain a topic, a word or a built-in name", TAKES_TOPIC, false,
	  help },
	{ "list", "[DESCRIPTION]", "list probes, by default the program's functions",
	  TAKES_DESCRIPTION, false, list },
	{ "disasm", "FUNCTION", "show a function's instructions", TAKES_FUNCTION, true,
	  disassemble },
	{ "set", "[NAME[=VALUE]]", "set an option for later runs, or show those set", TAKES_OPTION,
	  false, set },
	{ "load", "FILE", "run a script", TAKES_FILE, true, load },
	{ "save", "FILE", "write the last program, with the options, as a script", TAKES_FILE, true,
	  save },
	{ "quit", "", "leave, as Ctrl-D does", TAKES_NOTHING, false, quit },
	{ 0 },
};

static size_t name_length(const char *text)
{
	return strcspn(text + 1, " \t\r\n");
}

bool commands_recognise(const char *text)
{
	return text[0] == ':' && !memchr(text + 1, ':', name_length(text));
}

const struct prompt_command *commands_find(const char *text)
{
	if (!commands_recognise(text))
		return NULL;
	for (const struct prompt_command *command = prompt_commands; command->name; command++)
		if (strncmp(command->name, text + 1, name_length(text)) == 0)
			return command;
	return NULL;
}

static char *argument_of(const char *text)
{
	const char *start = text + 1 + name_length(text), *end = text + strlen(text);

	start += strspn(start, blanks);
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return xstrndup(start, end - start);
}

struct error *commands_execute(struct prompt *prompt, const char *text)
{
	const struct prompt_command *command = commands_find(text);
	AUTO_FREE char *argument = argument_of(text);

	if (!command)
		return error_create("there is no command :%.*s; :help lists them",
				    (int)name_length(text), text + 1);
	if (command->needs_argument && !*argument)
		return error_create("usage: :%s %s", command->name, command->usage);
	return command->execute(prompt, argument);
}
