#include "tracer/task/journal.h"

#include <string.h>
#include <sys/ptrace.h>

#include "tracer/run/core.h"
#include "tracer/run/explain/explain.h"
#include "tracer/task/thread.h"
#include "tracer/task/wait.h"

enum { CALL_WIDTH = 48, LONGEST_JOURNAL = 4096 };

static const char *reason_for_stop(const struct thread *thread)
{
	switch (report_kind(thread)) {
	case STOP_SIGNAL:
		return "it has stopped for a signal";
	case STOP_SYSCALL:
	case STOP_SECCOMP:
		return "it has stopped at a system call";
	case STOP_INTERRUPT:
		return "it has stopped because we asked it to";
	default:
		return "a thread or a program has begun";
	}
}

void journal_begin(const struct thread *thread)
{
	struct journal *journal = &thread->tracer->journal;

	if (!journal->is_open)
		return;
	buffer_truncate(&journal->text, 0);
	buffer_append_text(&journal->text, "The first hit, call by call:\n");
	journal_append(thread, "waitpid() = %d\t%s", thread->tid, reason_for_stop(thread));
}

void journal_append(const struct thread *thread, const char *format, ...)
{
	struct buffer *text = &thread->tracer->journal.text;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *line = xvasprintf(format, arguments);
	va_end(arguments);

	int call_length = (int)strcspn(line, "\t");
	if (text->length < LONGEST_JOURNAL)
		buffer_printf(text, "  %-*.*s %s\n", CALL_WIDTH, call_length, line,
			      line + call_length + (line[call_length] != '\0'));
}

void journal_note_firing(const struct thread *thread, const struct probe *probe)
{
	thread->tracer->journal.has_firing = true;
	journal_append(thread, "\tfire %s:%s, and run its bytecode", probe->name.function,
		       probe->name.name);
}

void journal_end(const struct thread *thread)
{
	struct journal *journal = &thread->tracer->journal;

	if (!journal->is_open || !journal->has_firing)
		return;
	buffer_append_char(&journal->text, '\n');
	explain_print(thread->tracer, &journal->text);
	journal->is_open = false;
}

const char *journal_request_name(int request)
{
	switch (request) {
	case PTRACE_SYSCALL:
		return "PTRACE_SYSCALL";
	case PTRACE_SYSEMU:
		return "PTRACE_SYSEMU";
	case PTRACE_SINGLESTEP:
		return "PTRACE_SINGLESTEP";
	case PTRACE_LISTEN:
		return "PTRACE_LISTEN";
	default:
		return "PTRACE_CONT";
	}
}
