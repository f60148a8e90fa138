/*
 * The preprocessor reads the script from a file in memory, since the script may have come from a
 * pipe, and has lost its byte order mark and #! line by now.
 *
 * __GNUC__ stays defined. Without it glibc defines __attribute__ away, and a packed structure
 * such as epoll_event would get a layout that no compiled program has.
 */
#include "dlang/compile/read/preprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sink.h"
#include "base/text.h"
#include "dlang/compile/limits.h"
#include "dlang/options.h"

static const char *const fixed_arguments[] = {
	"-Ulinux",
	"-Uunix",
	"-D__SVR4=1",
	"-D__Linux=1",
	"-D__SUNW_D=1",
	"-D__SUNW_D_64=1",
	/* Headers define these two names of D in terms of the C compiler's built-ins. */
	"-D__builtin_alloca=alloca",
	"-D__builtin_offsetof=offsetof",
};

static void build_command(const struct source *source, struct arena *arena, struct word_list *words)
{
	const struct options *options = source->options;

	vector_push(words, options->cpppath ? options->cpppath : "cpp");
	vector_push(words, options->stdc == CPP_TRADITIONAL ? "-traditional-cpp" : "-std=gnu11");
	for (size_t i = 0; i < COUNT_OF(fixed_arguments); i++)
		vector_push(words, fixed_arguments[i]);
	vector_push(words, arena_printf(arena, "-D__SUNW_D_VERSION=0x%08x", (int)options->version));
	vector_push(words, "-iquote");
	vector_push(words, dirname(arena_strdup(arena, source->path)));
	if (options->cpphdrs)
		vector_push(words, "-H");
	VECTOR_EACH(argument, &options->cpp_arguments)
		vector_push(words, *argument);
	vector_push(words, NULL);
}

static void append_input(const struct source *source, struct buffer *out)
{
	size_t skipped = text_starts_with(source->text, "#!") ? strcspn(source->text, "\n") : 0;

	buffer_append_text(out, "#line 1 \"");
	for (const unsigned char *at = (const unsigned char *)source->path; *at; at++)
		buffer_printf(out, *at < ' ' || strchr("\"\\", *at) ? "\\%03o" : "%c", *at);
	buffer_append_text(out, "\"\n");
	buffer_append(out, source->text + skipped, source->length - skipped);
	buffer_append_char(out, '\n');
}

static struct error *write_input(const struct source *source, int fd)
{
	struct sink sink;

	sink_init(&sink, fd);
	append_input(source, &sink.pending);
	sink_flush(&sink);
	errno = sink.write_errno;

	struct error *error =
		errno || lseek(fd, 0, SEEK_SET) < 0
			? error_from_errno("cannot hand the script to the preprocessor")
			: NULL;
	sink_deinit(&sink);
	return error;
}

static struct error *spawn(const struct word_list *words, int input, int output, pid_t *child)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	int failure = posix_spawnp(child, words->items[0], &actions, NULL,
				   (char *const *)words->items, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (failure)
		return error_create("cannot run the preprocessor %s: %s; install the package cpp, "
				    "or name another with -x cpppath=PATH",
				    words->items[0], strerror(failure));
	return NULL;
}

static bool exits_well(pid_t child)
{
	int status = 0;

	while (waitpid(child, &status, 0) < 0)
		if (errno != EINTR)
			return false;
	return status == 0;
}

static struct error *run(const struct word_list *words, int input, struct buffer *out)
{
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_from_errno("cannot make a pipe for the preprocessor");

	struct error *error = spawn(words, input, ends[1], &child);

	close(ends[1]);
	if (error) {
		close(ends[0]);
		return error;
	}

	/* If the output is over the limit, closing the pipe ends the child. */
	error = buffer_read_fd(out, ends[0], PREPROCESSED_SIZE_LIMIT);
	close(ends[0]);
	if (!exits_well(child) && !error)
		return error_create("Preprocessor failed to process input program");
	return error_wrap(error, "cannot read the preprocessor's output, whose limit is %d MiB",
			  PREPROCESSED_SIZE_LIMIT >> 20);
}

struct error *source_preprocess(struct source *source, struct arena *arena)
{
	AUTO_CLOSE int input = memfd_create("script", MFD_CLOEXEC);
	AUTO_VECTOR struct word_list words = { 0 };
	AUTO_BUFFER struct buffer output = { 0 };

	if (input < 0)
		return error_from_errno("cannot make a file for the preprocessor");
	TRY(write_input(source, input));
	build_command(source, arena, &words);
	TRY(error_wrap(run(&words, input, &output), "failed to compile script %s", source->path));

	source->text = arena_copy(arena, buffer_text(&output), output.length + 1);
	source->length = output.length;
	source->is_preprocessed = true;
	return NULL;
}
