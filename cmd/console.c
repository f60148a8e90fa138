#include "cmd/console.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cmd/invocation.h"
#include "dlang/output/output.h"

/*
 * If we were started with a standard stream closed, the next file opened would take its number
 * and get its text, and that file might be a target's memory. Writing to these stand-ins fails.
 */
static void occupy_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void connect_sinks(struct console *console, const char *name, int output, int messages)
{
	sink_init(&console->output, output);
	sink_init(&console->messages, messages);
	console->log = (struct log){ name, &console->messages, &console->output };
}

void console_init(struct console *console, const char *program_path)
{
	occupy_closed_streams();
	connect_sinks(console, path_basename(program_path), STDOUT_FILENO, STDERR_FILENO);
}

void console_init_silent(struct console *console)
{
	connect_sinks(console, "", -1, -1);
	console->output.abandoned = console->messages.abandoned = true;
}

/* Opening /dev/stderr fails if it is a socket or another user's, and would not share its offset. */
static int open_for_writing(const char *path, int open_flag)
{
	if (text_equal(path, "/dev/stderr"))
		return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	return open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | open_flag, 0666);
}

struct error *console_redirect(struct console *console, const char *path, int open_flag)
{
	int fd = open_for_writing(path, open_flag);

	if (fd < 0)
		return error_from_errno("failed to open %s", path);
	sink_deinit(&console->output);
	sink_init(&console->output, fd);
	return NULL;
}

struct error *console_suit_format(struct console *console, const struct output_format *format)
{
	if (format->is_binary && console->output.is_terminal)
		return error_create("the format %s is not text, so name a file for it with -o FILE",
				    format->name);
	if (console->output.fd == STDOUT_FILENO || !format->finish)
		return NULL;
	if (ftruncate(console->output.fd, 0) < 0 && errno != EINVAL) /* a pipe or a device */
		return error_from_errno("failed to replace the output file");
	return NULL;
}

struct error *console_flush(struct console *console)
{
	sink_flush(&console->output);
	sink_flush(&console->messages);
	errno = console->output.write_errno;
	return errno ? error_from_errno("failed to write the output") : NULL;
}

int console_report(struct console *console, struct error *error)
{
	if (!error)
		return STATUS_SUCCESS;

	/* A reader that closes the pipe early, as head does, is not worth a message. */
	if (console->output.write_errno != EPIPE)
		log_message(&console->log, "%s", error->message);
	console->has_reported_error = true;
	error_free(error);
	return STATUS_FAILURE;
}

void console_deinit(struct console *console)
{
	sink_flush(&console->output);
	sink_flush(&console->messages);
	sink_deinit(&console->output);
	sink_deinit(&console->messages);
}
