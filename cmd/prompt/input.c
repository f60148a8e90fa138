#include "cmd/prompt/input.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <readline/history.h>
#include <readline/readline.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/prompt/commands.h"
#include "cmd/prompt/completion.h"
#include "cmd/prompt/outline.h"

enum { HISTORY_LINES = 5000 };

/* Readline's hooks take no context. */
static struct input *active;
static struct completion offered;

/* --- History --- */

static void make_parent_folders(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

static char *history_path(void)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");

	if (state && *state == '/')
		return xasprintf("%s/udtrace/history", state);
	return home && *home ? xasprintf("%s/.local/state/udtrace/history", home) : NULL;
}

/* With a time stamp before each entry, readline keeps an entry of several lines together. */
static void load_history(struct input *input)
{
	history_comment_char = '#';
	history_write_timestamps = true;
	input->history_path = history_path();
	if (!input->history_path)
		return;
	make_parent_folders(input->history_path);

	AUTO_CLOSE UNUSED int created =
		open(input->history_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	history_truncate_file(input->history_path, HISTORY_LINES);
	read_history(input->history_path);
}

static void remember(const struct input *input, const char *text)
{
	const HIST_ENTRY *previous = history_get(history_base + history_length - 1);

	if (!*text || (previous && text_equal(previous->line, text)))
		return;
	add_history(text);
	if (input->history_path)
		append_history(1, input->history_path);
}

/* --- Readline's hooks --- */

static char *text_before(int column)
{
	return xasprintf("%s%.*s", buffer_text(&active->text), column, rl_line_buffer);
}

static char *next_candidate(UNUSED const char *word, int index)
{
	return (size_t)index < offered.candidates.count ? xstrdup(offered.candidates.items[index])
							: NULL;
}

static char **complete(const char *word, int start, UNUSED int end)
{
	AUTO_FREE char *before = text_before(start);

	completion_find(active->prompt, before, word, &offered);
	rl_attempted_completion_over = !offered.is_file_name;
	if (!offered.is_file_name)
		rl_completion_append_character = offered.follower;

	char **matches =
		offered.candidates.count ? rl_completion_matches(word, next_candidate) : NULL;
	completion_deinit(&offered);
	return matches;
}

static char *word_breaks(void)
{
	AUTO_FREE char *before = text_before(rl_point);

	return (char *)completion_word_breaks(before);
}

static int cancel(UNUSED int count, UNUSED int key)
{
	active->cancelled = true;
	rl_point = rl_end;
	rl_insert_text("^C");
	rl_redisplay();
	return rl_newline(1, '\n');
}

/* While a line is edited, Ctrl-C is a key like any other, which spares us a race with a signal. */
static void prepare_terminal(int meta_flag)
{
	struct termios modes;

	rl_prep_terminal(meta_flag);
	if (tcgetattr(STDIN_FILENO, &modes) == 0) {
		modes.c_cc[VINTR] = _POSIX_VDISABLE;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
}

static void open_terminal(struct input *input)
{
	active = input;
	setlocale(LC_CTYPE, "");
	rl_readline_name = "udtrace";
	rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
	rl_change_environment = false;
	rl_attempted_completion_function = complete;
	rl_completion_word_break_hook = word_breaks;
	rl_prep_term_function = prepare_terminal;
	rl_bind_key_in_map(CTRL('c'), cancel, emacs_standard_keymap);
	rl_bind_key_in_map(CTRL('c'), cancel, vi_insertion_keymap);
	rl_bind_key_in_map(CTRL('c'), cancel, vi_movement_keymap);
	load_history(input);
}

/* --- Reading --- */

/* A command that inherited the pipe would eat the programs that are meant for us. */
static void open_pipe(struct input *input)
{
	AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	input->pipe = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r");
	dup2(nothing, STDIN_FILENO);
}

void input_open(struct input *input, const struct prompt *prompt)
{
	*input = (struct input){ .prompt = prompt };
	input->is_terminal = tcgetattr(STDIN_FILENO, &input->modes) == 0;
	if (input->is_terminal)
		open_terminal(input);
	else
		open_pipe(input);
}

static char *read_piped_line(FILE *pipe)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	while (pipe && getline(&line, &size, pipe) < 0) {
		if (feof(pipe) || errno != EINTR)
			return NULL;
		clearerr(pipe);
	}
	return line ? xstrndup(line, strcspn(line, "\n")) : NULL;
}

static char *read_line(struct input *input)
{
	if (!input->is_terminal)
		return read_piped_line(input->pipe);

	/* A command that was killed had no chance to put the terminal's modes back. */
	tcsetattr(STDIN_FILENO, TCSADRAIN, &input->modes);
	input->cancelled = false;
	return readline(input->text.length ? "     ... " : "udtrace> ");
}

static bool is_whole(const struct buffer *text)
{
	const char *start = text->bytes + strspn(text->bytes, " \t\r\n");
	struct text_outline outline = outline_of(text->bytes);

	return !*start || commands_recognise(start) || !outline_is_open(&outline);
}

char *input_read(struct input *input)
{
	do {
		AUTO_FREE char *line = read_line(input);

		if (!line && input->text.length == 0)
			return NULL;
		if (!line)
			break;
		buffer_printf(&input->text, "%s\n", line);
		if (input->cancelled)
			buffer_truncate(&input->text, 0);
	} while (input->cancelled || !is_whole(&input->text));

	buffer_truncate(&input->text, input->text.length - 1);
	if (input->is_terminal)
		remember(input, buffer_text(&input->text));
	return buffer_take(&input->text);
}

void input_close(struct input *input)
{
	if (input->pipe)
		fclose(input->pipe);
	free(input->history_path);
	buffer_deinit(&input->text);
}
