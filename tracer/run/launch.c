/*
 * The child waits on a socket until we have seized it, and sends back errno if its exec fails.
 * PTRACE_TRACEME would be simpler, but a thread that is not seized has no interrupt stops.
 */
#include "tracer/run/launch.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/refusal.h"
#include "tracer/run/core.h"
#include "tracer/run/events.h"
#include "tracer/space/space.h"
#include "tracer/task/privilege.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { EXIT_NOT_STARTED = 127 };

static _Noreturn void become_command(const struct command *command, int channel)
{
	char go;

	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&command->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	if (read(channel, &go, sizeof go) == sizeof go) {
		sigprocmask(SIG_SETMASK, &command->blocked, NULL);
		execvpe(command->argv[0], command->argv, command->envp);

		int errno_value = errno;
		send(channel, &errno_value, sizeof errno_value, MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_STARTED);
}

/* Signals wait meanwhile, or one of our handlers could run in the child. */
static struct error *fork_child(const struct command *command, pid_t *pid, int *channel)
{
	sigset_t all, before;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_from_errno("cannot make a socket");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	*pid = fork();
	if (*pid == 0) {
		close(ends[0]);
		become_command(command, ends[1]);
	}

	struct error *error = *pid < 0 ? error_from_errno("cannot fork") : NULL;
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	*channel = ends[0];
	return error;
}

static struct error *seize_child(struct tracer *tracer, pid_t pid)
{
	if (!ptrace_seize(pid, TRACE_OPTIONS | PTRACE_O_EXITKILL)) {
		struct error *error = refusal_explain(pid, errno);

		kill(pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
		return error;
	}

	struct process *process = process_create(&tracer->tasks, pid, ROLE_COMMAND);
	thread_join_process(thread_create(&tracer->tasks, pid), process);
	space_create(&tracer->spaces, process);
	return NULL;
}

static struct process *run_to_exec(struct tracer *tracer, pid_t pid)
{
	struct process *process;

	while ((process = tasks_find_process(&tracer->tasks, pid)) && !process->image_is_new)
		events_step(tracer);
	if (process)
		process_hold(process);
	return events_await_stopped(tracer, pid);
}

static struct error *check_program(const struct process *process)
{
	if (privilege_was_lost(process->pid))
		return error_create(
			"it is a set-id or file-capability program, and would run without "
			"its privilege; trace it as root, or trace a plain copy of it");
	if (!process->vm->is_open)
		return error_create(
			"its memory is closed to us, as it is when the file cannot be read");
	return refusal_check_word_size(process->pid);
}

struct error *launch_command(struct tracer *tracer, const struct command *command, pid_t *pid)
{
	const char *name = command->argv[0];
	AUTO_CLOSE int channel = -1;
	int errno_value;

	TRY(error_wrap(fork_child(command, pid, &channel), "failed to execute %s", name));
	TRY(error_wrap(seize_child(tracer, *pid), "failed to trace %s", name));
	prlimit(*pid, RLIMIT_NOFILE, &tracer->file_limit, NULL);
	send(channel, "", 1, MSG_NOSIGNAL);

	const struct process *process = run_to_exec(tracer, *pid);
	if (process)
		return error_wrap(check_program(process), "failed to trace %s", name);
	if (recv(channel, &errno_value, sizeof errno_value, MSG_DONTWAIT) != sizeof errno_value)
		return error_create("failed to execute %s: it was killed as it started", name);
	errno = errno_value;
	return error_from_errno("failed to execute %s", name);
}
