/* Each rule knows one slip, and mends a copy of the words. It gives its reason, or NULL. */
#include "cmd/advice.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/sink.h"
#include "base/text.h"
#include "cmd/invocation.h"

struct mending {
	const struct invocation *invocation;
	struct arena arena;
	struct words words;
	const char *stray; /* the first operand that has no use, or NULL */
};

/* The index of the word that holds a text, or 0. A flag's argument may follow it in its word. */
static size_t index_of(const struct mending *mending, const char *text)
{
	for (size_t i = 1; i < mending->words.count; i++)
		for (const char *at = mending->words.items[i]; *at; at++)
			if (at == text)
				return i;
	return 0;
}

static bool is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_program(const char *path)
{
	return is_file(path) && access(path, X_OK) == 0;
}

static bool is_command(const char *name)
{
	AUTO_FREE char *folders = xstrdup(getenv("PATH") ?: "");

	for (char *rest = folders, *folder; !strchr(name, '/') && (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", name);

		if (is_program(path))
			return true;
	}
	return strchr(name, '/') && is_program(name);
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

static bool looks_like_d(const char *text)
{
	return (strchr(text, '{') || strstr(text, "::")) && !is_file(text);
}

/* Replaces the flag that `argument` was given to. The flag may end a cluster, as in -qn. */
static bool change_flag(struct mending *mending, const char *argument, const char *flag)
{
	size_t index = index_of(mending, argument);

	if (index < 2 || mending->words.items[index] != argument)
		return false;

	char **cluster = &mending->words.items[index - 1];
	if (strlen(*cluster) == strlen("-n")) {
		*cluster = (char *)flag;
	} else {
		*cluster = arena_strndup(&mending->arena, *cluster, strlen(*cluster) - 1);
		vector_insert(&mending->words, index, (char *)flag);
	}
	return true;
}

static void remove_word_before(struct mending *mending, size_t *index, const char *word)
{
	if (text_equal(mending->words.items[*index - 1], word))
		vector_remove(&mending->words, --*index);
}

/*
 * Makes one word of that at `first` and those after it, up to the next flag of ours that takes
 * text.
 */
static void join_words(struct mending *mending, size_t first, bool quotes_each)
{
	AUTO_BUFFER struct buffer joined = { 0 };
	const struct invocation *invocation = mending->invocation;
	size_t end = mending->words.count;

	VECTOR_EACH(script, &invocation->scripts)
		if (index_of(mending, script->argument) > first + 1 &&
		    (!quotes_each || script == invocation->scripts.items))
			end = LESSER(end, index_of(mending, script->argument) - 1);
	VECTOR_EACH(target, &invocation->targets)
		if (!quotes_each && index_of(mending, target->text) > first + 1)
			end = LESSER(end, index_of(mending, target->text) - 1);

	buffer_append_text(&joined, mending->words.items[first]);
	for (size_t i = first + 1; i < end; i++) {
		buffer_append_char(&joined, ' ');
		if (quotes_each)
			words_append_quoted(&joined, mending->words.items[first + 1], '"');
		else
			buffer_append_text(&joined, mending->words.items[first + 1]);
		vector_remove(&mending->words, first + 1);
	}
	mending->words.items[first] = arena_strdup(&mending->arena, buffer_text(&joined));
}

static const char *mend_script_flag(struct mending *mending)
{
	VECTOR_EACH(script, &mending->invocation->scripts) {
		const char *text = script->argument;

		if (script->kind == SCRIPT_FILE
			    ? looks_like_d(text) && change_flag(mending, text, "-n")
			    : text_ends_with(text, ".d") && change_flag(mending, text, "-s"))
			return "-n takes the text of a program, and -s the name of a file";
	}
	return NULL;
}

static const char *mend_command(struct mending *mending, size_t index)
{
	char **text = &mending->words.items[index];
	AUTO_FREE char *program = xstrndup(*text, strcspn(*text, " "));

	if (is_command(program))
		return NULL;
	if (strchr(program, '=')) {
		*text = arena_printf(&mending->arena, "env %s", *text);
		return "-c runs no shell, so env has to set the variable";
	}
	if (is_program(program)) {
		*text = arena_printf(&mending->arena, "./%s", *text);
		return "the current folder is not in PATH";
	}

	static const char *const interpreters[][2] = { { ".py", "python3" }, { ".php", "php" },
						       { ".rb", "ruby" },    { ".js", "node" },
						       { ".pl", "perl" },    { ".sh", "sh" } };
	for (size_t i = 0; i < COUNT_OF(interpreters) && is_file(program); i++) {
		if (text_ends_with(program, interpreters[i][0])) {
			*text = arena_printf(&mending->arena, "%s %s", interpreters[i][1], *text);
			return "a script that is not executable needs its interpreter";
		}
	}
	return NULL;
}

static const char *mend_target(struct mending *mending)
{
	VECTOR_EACH(target, &mending->invocation->targets) {
		size_t index = index_of(mending, target->text);
		const char *reason;

		if (!index || mending->words.items[index] != target->text)
			continue;
		if (target->kind == TARGET_PID && !strchr("-0123456789", *target->text) &&
		    change_flag(mending, target->text, "--name"))
			return "-p takes the number of a process, and --name its name";
		if (target->kind == TARGET_COMMAND && (reason = mend_command(mending, index)))
			return reason;
	}
	return NULL;
}

/* Words that were meant as a part of the argument before them. */
static const char *mend_quoting(struct mending *mending)
{
	size_t index = mending->stray ? index_of(mending, mending->stray) : 0;

	VECTOR_EACH(script, &mending->invocation->scripts) {
		if (index && index_of(mending, script->argument) == index - 1 &&
		    script->kind != SCRIPT_FILE &&
		    (*mending->stray == '{' ||
		     (*mending->stray == '/' && !is_file(mending->stray)))) {
			join_words(mending, index - 1, false);
			return "the program must be one word, in single quotes";
		}
	}
	VECTOR_EACH(target, &mending->invocation->targets) {
		if (target->kind == TARGET_COMMAND && index &&
		    index_of(mending, target->text) == index - 1 && !looks_like_d(mending->stray) &&
		    !text_ends_with(mending->stray, ".d")) {
			join_words(mending, index - 1, true);
			return "a command and its arguments must be one word, in quotes";
		}
	}
	return NULL;
}

static const char *mend_missing_flag(struct mending *mending)
{
	const char *stray = mending->stray;
	size_t index = stray ? index_of(mending, stray) : 0;
	bool has_target = mending->invocation->targets.count > 0;

	if (!index)
		return NULL;
	if (text_ends_with(stray, ".d") && is_file(stray)) {
		vector_insert(&mending->words, index, "-s");
		return "a script follows -s";
	}
	if (looks_like_d(stray)) {
		remove_word_before(mending, &index, "-e");
		vector_insert(&mending->words, index, "-n");
		return "a program follows -n";
	}
	if (!has_target && is_number(stray)) {
		vector_insert(&mending->words, index, "-p");
		return "a process to attach to follows -p";
	}
	if (has_target || !(is_command(stray) || is_file(stray)))
		return NULL;
	remove_word_before(mending, &index, "--");
	join_words(mending, index, true);
	mend_command(mending, index);
	vector_insert(&mending->words, index, "-c");
	return "a command to trace follows -c";
}

static void tell(struct mending *mending, const char *reason, const struct log *log)
{
	AUTO_BUFFER struct buffer line = { 0 };

	for (size_t i = 1; i < mending->words.count; i++) {
		buffer_append_char(&line, ' ');
		words_append_quoted(&line, mending->words.items[i], '\'');
	}
	if (reason)
		log_message(log, "%s; try\n    %s%s", reason, log->program_name,
			    buffer_text(&line));
	vector_deinit(&mending->words);
	arena_deinit(&mending->arena);
}

static struct mending begin(const struct invocation *invocation, size_t first_stray)
{
	struct mending mending = { .invocation = invocation };

	VECTOR_EACH(word, &invocation->words)
		vector_push(&mending.words, *word);
	if (first_stray < invocation->operands.count)
		mending.stray = invocation->operands.items[first_stray];
	return mending;
}

void advice_give(const struct invocation *invocation, size_t first_stray, const struct log *log)
{
	struct mending mending = begin(invocation, first_stray);

	tell(&mending, mend_script_flag(&mending) ?: mend_quoting(&mending) ?: mend_missing_flag(&mending) ?: mend_target(&mending), log);
}

/* The flag may be one of the command's own, as in `-c ls --color` or `ls --color`. */
void advice_give_on_flags(const struct invocation *invocation, const struct log *log)
{
	struct mending mending = begin(invocation, 0);

	if (!mending.stray && invocation->refused_word)
		mending.stray = invocation->refused_word;
	tell(&mending, mend_quoting(&mending) ?: mend_missing_flag(&mending), log);
}
