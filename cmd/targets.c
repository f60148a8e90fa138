#include "cmd/targets.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sink.h"
#include "cmd/invocation.h"
#include "cmd/signals.h"
#include "cmd/words.h"
#include "dlang/options.h"
#include "tracer/run/tracer.h"

/* `change` is "NAME=VALUE" to set a variable, "NAME" to unset it. */
static void change_environment(struct words *environment, const char *change)
{
	size_t length = strcspn(change, "=");

	for (size_t i = environment->count; i-- > 0;)
		if (strncmp(environment->items[i], change, length) == 0 &&
		    environment->items[i][length] == '=')
			vector_remove(environment, i);
	if (change[length] == '=')
		vector_push(environment, (char *)change);
}

static void build_environment(struct words *environment, const struct options *options)
{
	for (char **variable = environ; *variable; variable++)
		vector_push(environment, *variable);
	VECTOR_EACH(change, &options->environment)
		change_environment(environment, *change);
	vector_push(environment, NULL);
}

/* A word such as > means something to a shell only if it is not quoted. */
static void tell_of_shell_syntax(const char *text, const struct words *arguments,
				 const struct log *log)
{
	VECTOR_EACH(word, arguments) {
		AUTO_FREE char *bare = xasprintf(" %s ", *word);

		if (text_has_word("| < > >> 2> && || ;", *word) && strstr(text, bare)) {
			log_message(log,
				    "warning: -c runs no shell, so %s is passed on as a word; for "
				    "a shell, write -x follow -c 'sh -c \"...\"'",
				    *word);
			return;
		}
	}
}

static struct error *launch(const char *text, const struct log *log, const struct options *options,
			    struct tracer *tracer, pid_t *pid)
{
	__attribute__((cleanup(arena_deinit))) struct arena arena = { 0 };
	AUTO_VECTOR struct words arguments = { 0 };
	AUTO_VECTOR struct words environment = { 0 };

	TRY(error_wrap(words_split(&arguments, text, &arena), "invalid command %s", text));
	if (arguments.count == 0)
		return error_create("the command after -c is empty");
	tell_of_shell_syntax(text, &arguments, log);
	vector_push(&arguments, NULL);
	build_environment(&environment, options);

	struct command command = { .argv = arguments.items, .envp = environment.items };
	signals_pass_to_command(&command);
	return tracer_launch(tracer, &command, pid);
}

static struct error *attach(const char *text, struct tracer *tracer, pid_t *pid)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number <= 0 || number > INT_MAX)
		return error_create("invalid pid: %s", text);
	*pid = (pid_t)number;
	return tracer_attach(tracer, *pid);
}

static struct error *search(const struct search_terms *terms, struct tracer *tracer, pid_t *first)
{
	pid_t awaited = 0;

	if (terms->user || terms->name || terms->awaited || terms->all)
		TRY(tracer_search(tracer, terms, &awaited));
	if (*first == 0)
		*first = awaited;
	return NULL;
}

struct error *targets_take(const struct invocation *invocation, const struct options *options,
			   const struct log *log, struct tracer *tracer, pid_t *first)
{
	VECTOR_EACH(target, &invocation->targets) {
		pid_t pid = 0;

		switch (target->kind) {
		case TARGET_COMMAND:
			TRY(launch(target->text, log, options, tracer, &pid));
			break;
		case TARGET_PID:
			TRY(attach(target->text, tracer, &pid));
			break;
		}
		if (*first == 0)
			*first = pid;
	}
	return search(&invocation->search, tracer, first);
}
