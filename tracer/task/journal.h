/* tracer/task/journal.h: under --explain, the calls that the tracer makes for its first hit. */
#pragma once

#include "base/buffer.h"

struct probe;
struct thread;

/* A zeroed journal is closed, and notes cost a test. */
struct journal {
	bool is_open;
	bool has_firing;
	struct buffer text;
};

/* Around the handling of each wait event. The first in which a probe fires is printed. */
void journal_begin(const struct thread *thread);
void journal_end(const struct thread *thread);

void journal_note_firing(const struct thread *thread, const struct probe *probe);
void journal_append(const struct thread *thread, const char *format, ...) PRINTF_LIKE(2, 3);

/* A line that says what was called, then a tab, then why. Needs tasks.h. */
#define JOURNAL(thread, ...)                                                                       \
	((thread)->tasks->journal.is_open ? journal_append(thread, __VA_ARGS__) : (void)0)

/* The same for a ptrace request that takes nothing more of note than the thread's ID. */
#define JOURNAL_REQUEST(thread, name, why, ...)                                                    \
	JOURNAL(thread, "ptrace(%s, %d)\t" why, name, (thread)->tid, ##__VA_ARGS__)
