#include "tracer/task/journal.h"

#include <string.h>
#include <sys/ptrace.h>

#include "base/sink.h"
#include "dlang/probe.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { CALL_WIDTH = 48, LONGEST_JOURNAL = 4096 };

static const char *reason_for_stop(const struct thread *thread)
{
	switch (thread->status.stop.kind) {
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
	struct journal *journal = &thread->tasks->journal;

	if (!journal->is_open)
		return;
	buffer_truncate(&journal->text, 0);
	buffer_append_text(&journal->text, "The first hit, call by call:\n");
	journal_append(thread, "waitid() = %d\t%s", thread->tid, reason_for_stop(thread));
}

void journal_append(const struct thread *thread, const char *format, ...)
{
	struct buffer *text = &thread->tasks->journal.text;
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
	thread->tasks->journal.has_firing = true;
	journal_append(thread, "\tfire %s:%s, and run its bytecode", probe->name.function,
		       probe->name.name);
}

void journal_end(const struct thread *thread)
{
	struct journal *journal = &thread->tasks->journal;

	if (!journal->is_open || !journal->has_firing)
		return;
	buffer_append_char(&journal->text, '\n');
	log_passage(thread->tasks->notices->log, &journal->text);
	journal->is_open = false;
}
