/*
 * Names of probes come from the tracer: the word becomes a glob in a description, and a silent run
 * lists what that matches. So completion knows no more of any provider than -l does, and sees the
 * libraries that a process has at this moment.
 */
#include "cmd/prompt/completion.h"

#include <ctype.h>

#include "base/error.h"
#include "base/text.h"
#include "cmd/prompt/commands.h"
#include "cmd/prompt/glossary.h"
#include "cmd/prompt/help.h"
#include "cmd/prompt/outline.h"
#include "cmd/prompt/prompt.h"

enum name_field {
	FIELD_PROVIDER,
	FIELD_MODULE,
	FIELD_FUNCTION,
	FIELD_NAME,
	FIELD_ARGUMENTS,
	FIELD_MEMBERS
};

struct query {
	enum name_field field;
	struct completion *completion;
};

static const char *const description_openers[] = {
	"BEGIN",         "END",
	"ERROR",         "profile-",
	"tick-",         "syscall:",
	"proc:",         "pid$target:",
	"line$target:",  "plockstat$target:",
	"objc$target:",  "libcall$target:",
	"watch$target:",
};

static void offer(struct completion *completion, const char *name)
{
	AUTO_BUFFER struct buffer harmless = { 0 };

	if (!name || !*name || !text_starts_with(name, completion->word))
		return;
	text_append_escaped(&harmless, name, strlen(name));
	vector_push(&completion->candidates, arena_strdup(&completion->arena, harmless.bytes));
}

static void offer_each(struct completion *completion, const char *(*name_at)(size_t index))
{
	for (size_t i = 0; name_at(i); i++)
		offer(completion, name_at(i));
}

static void offer_builtin(void *completion, const char *name, UNUSED const char *prototype)
{
	offer(completion, name);
}

static void offer_member(void *completion, const char *name)
{
	offer(completion, name);
}

/* php4321 is offered as php$target, since the next run's process will have another ID. */
static void offer_provider(struct completion *completion, const char *provider, pid_t target)
{
	AUTO_FREE char *id = xasprintf("%d", target);

	if (target && text_ends_with(provider, id))
		offer(completion, arena_printf(&completion->arena, "%.*s$target:",
					       (int)(strlen(provider) - strlen(id)), provider));
}

static void offer_probe(const struct query *query, struct probe *probe, const struct run *run)
{
	struct completion *completion = query->completion;

	switch (query->field) {
	case FIELD_PROVIDER:
		offer_provider(completion, probe->name.provider, run->target);
		break;
	case FIELD_MODULE:
		offer(completion, probe->name.module);
		break;
	case FIELD_FUNCTION:
		offer(completion, probe->name.function);
		break;
	case FIELD_NAME: /* but no offsets, which would bury the names */
		if (probe->name.name[strspn(probe->name.name, "0123456789abcdef")])
			offer(completion, probe->name.name);
		break;
	case FIELD_ARGUMENTS:
		tracer_describe_probe(run->tracer, probe);
		for (size_t i = 0; probe->signature && i < probe->signature->count; i++)
			offer(completion, probe->signature->arguments[i].name);
		break;
	case FIELD_MEMBERS:
		program_each_member(run->program, probe, offer_member, completion);
		break;
	}
}

static struct error *offer_matches(struct run *run, void *query)
{
	TRY(tracer_match(run->tracer, run->program, MATCH_TO_LIST));
	for (size_t i = 0; i < program_clause_count(run->program); i++)
		VECTOR_EACH(probe, tracer_matches(run->tracer, i))
			offer_probe(query, *probe, run);
	return NULL;
}

static void ask_tracer(const struct prompt *prompt, const char *descriptions, struct query query)
{
	struct console silent;

	console_init_silent(&silent);
	prompt_run(prompt, &silent, (struct script_source){ SCRIPT_BY_NAME, descriptions },
		   offer_matches, &query);
	console_deinit(&silent);
}

/* `typed` is the fields before the word, from the provider on, each with its colon. */
static void complete_field(const struct prompt *prompt, const char *typed, enum name_field field,
			   struct completion *out)
{
	const char *name = field < FIELD_NAME && text_starts_with(typed, "pid") ? "entry" : "";
	AUTO_FREE char *description =
		xasprintf("%s%s*%.*s%s", typed, out->word, FIELD_NAME - field, ":::", name);

	ask_tracer(prompt, description, (struct query){ field, out });
	if (field == FIELD_MODULE && strstr(typed, "$target"))
		offer(out, "a.out");
	out->follower = field < FIELD_NAME ? ':' : ' ';
}

static void complete_provider(const struct prompt *prompt, struct completion *out)
{
	for (size_t i = 0; i < COUNT_OF(description_openers); i++)
		offer(out, description_openers[i]);
	if (prompt->invocation->targets.count == 0)
		return;

	/* The name must have a letter that no offset has, or every instruction would be a probe. */
	AUTO_FREE char *description =
		xasprintf("%.*s*$target:::*[g-z]*", (int)strcspn(out->word, "$"), out->word);
	ask_tracer(prompt, description, (struct query){ FIELD_PROVIDER, out });
}

static void complete_description(const struct prompt *prompt, const char *before,
				 struct completion *out)
{
	const char *typed = before + strlen(before);
	enum name_field field = FIELD_PROVIDER;

	for (; typed > before && !strchr(" \t\n,};", typed[-1]); typed--)
		field += typed[-1] == ':';
	if (field == FIELD_PROVIDER)
		complete_provider(prompt, out);
	else if (field <= FIELD_NAME)
		complete_field(prompt, typed, field, out);
}

/* Where the operand begins that `end` ends, such as args.order->items[1] or ((struct s *)arg0). */
static const char *start_of_operand(const char *text, const char *end)
{
	size_t depth = 0;

	for (; end > text; end--) {
		char c = end[-1];

		if (c == ')' || c == ']')
			depth++;
		else if (depth > 0)
			depth -= c == '(' || c == '[';
		else if (c == '>' && end - 1 > text && end[-2] == '-')
			end--;
		else if (!isalnum((unsigned char)c) && !strchr("_.`", c))
			break;
	}
	return end;
}

/* The compiler knows the operand's type, and sizeof makes a statement of any operand. */
static void complete_member(const struct prompt *prompt, const char *descriptions,
			    const char *before, struct completion *out)
{
	const char *end = before + strlen(before) - (text_ends_with(before, "->") ? 2 : 1);
	const char *start = start_of_operand(before, end);
	AUTO_FREE char *clause =
		xasprintf("%s { sizeof (%.*s); }", descriptions, (int)(end - start), start);

	ask_tracer(prompt, clause, (struct query){ FIELD_MEMBERS, out });
}

static void complete_program(const struct prompt *prompt, const char *before,
			     struct completion *out)
{
	struct text_outline outline = outline_of(before);
	AUTO_FREE char *descriptions =
		xstrndup(before + outline.descriptions_start,
			 outline.descriptions_end - outline.descriptions_start);

	if (outline.in_comment || outline.in_string)
		return;
	if (outline.depth == 0 && !outline.in_predicate)
		complete_description(prompt, before, out);
	else if (text_ends_with(before, "args."))
		ask_tracer(prompt, descriptions, (struct query){ FIELD_ARGUMENTS, out });
	else if (text_ends_with(before, "->") || text_ends_with(before, "."))
		complete_member(prompt, descriptions, before, out);
	else
		help_each_builtin(offer_builtin, out);
}

static void complete_argument(const struct prompt *prompt, const char *before,
			      struct completion *out)
{
	switch (commands_find(before)->takes) {
	case TAKES_TOPIC:
		offer_each(out, help_topic_name);
		offer_each(out, glossary_word);
		help_each_builtin(offer_builtin, out);
		break;
	case TAKES_DESCRIPTION:
		complete_description(prompt, before, out);
		break;
	case TAKES_FUNCTION:
		complete_field(prompt, "pid$target::", FIELD_FUNCTION, out);
		out->follower = '\0';
		break;
	case TAKES_OPTION:
		offer_each(out, options_name);
		break;
	case TAKES_FILE:
		out->is_file_name = true;
		break;
	case TAKES_NOTHING:
		break;
	}
}

void completion_find(const struct prompt *prompt, const char *before, const char *word,
		     struct completion *out)
{
	*out = (struct completion){ .word = word };
	if (text_equal(before, ":")) {
		for (const struct prompt_command *command = prompt_commands; command->name;
		     command++)
			offer(out, command->name);
		out->follower = ' ';
	} else if (commands_find(before)) {
		complete_argument(prompt, before, out);
	} else {
		complete_program(prompt, before, out);
	}
}

const char *completion_word_breaks(const char *text)
{
	const struct prompt_command *command = commands_find(text);
	struct text_outline outline = outline_of(text);

	if (command && command->takes == TAKES_FILE && strchr(text, ' '))
		return " \t";
	if (outline.depth == 0 && !outline.in_predicate)
		return " \t\n:,;}";
	return " \t\n:,;.(){}[]/!&|=<>+-*%?~^`@";
}

void completion_deinit(struct completion *completion)
{
	vector_deinit(&completion->candidates);
	arena_deinit(&completion->arena);
}
