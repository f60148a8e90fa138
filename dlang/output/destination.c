#include "dlang/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sink.h"

void destination_init(struct destination *destination, struct sink *sink)
{
	*destination = (struct destination){ sink, sink->fd };
}

static void switch_to(struct destination *destination, int fd)
{
	struct sink *sink = destination->sink;

	if (fd == sink->fd)
		return;
	sink_flush(sink);
	if (sink->fd != destination->original_fd)
		close(sink->fd);
	sink->fd = fd;
	sink->is_terminal = isatty(fd);
}

void destination_deinit(struct destination *destination)
{
	switch_to(destination, destination->original_fd);
}

struct error *destination_reopen(struct destination *destination, const char *path)
{
	int fd = destination->original_fd;

	if (*path)
		fd = TEMP_FAILURE_RETRY(
			open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666));
	if (fd < 0)
		return error_from_errno("couldn't freopen() \"%s\"", path);
	switch_to(destination, fd);
	return NULL;
}

struct error *destination_truncate(struct destination *destination)
{
	int fd = destination->sink->fd;

	sink_flush(destination->sink);
	if (TEMP_FAILURE_RETRY(ftruncate(fd, 0)) < 0)
		return errno == EINVAL ? NULL : error_from_errno("couldn't ftruncate() the output");
	lseek(fd, 0, SEEK_SET);
	return NULL;
}

/*
 * Not system(3), which would ignore Ctrl-C meanwhile and pass on the tracer's handling of signals.
 */
struct error *destination_run(struct destination *destination, const char *const *arguments)
{
	posix_spawnattr_t attributes;
	sigset_t none, all;
	pid_t pid;

	sink_flush(destination->sink);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	int failure =
		posix_spawn(&pid, "/bin/sh", NULL, &attributes, (char *const *)arguments, environ);
	posix_spawnattr_destroy(&attributes);

	errno = failure;
	if (failure)
		return error_from_errno("couldn't run /bin/sh for system()");
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR && !destination->sink->abandoned)
		continue;
	return NULL;
}
